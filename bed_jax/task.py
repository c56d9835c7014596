"""BED as a task for the trainer."""

import dataclasses
import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from tqdm import tqdm

from bed_jax.batches import EntityPacker, PackedEntities, Sentences, pad_rows, pad_sentences
from bed_jax.candidates import learn_ranker
from bed_jax.config import ARCHITECTURE, BedConfig
from bed_jax.examples import Example, make_examples
from bed_jax.lexicon import Lexicon
from bed_jax.loss import sequence_loss
from bed_jax.matching import Matcher
from bed_jax.mentions import make_finder
from bed_jax.predictor import Predictor
from bed_jax.sampling import blank_descriptions, draw
from bed_jax.targets import Targets, pad_targets
from bed_jax.trained import TrainedBed
from factlink_core.batching import round_up
from factlink_core.checkpoint import Checkpoint
from factlink_core.corpus import Document
from factlink_core.errors import FactlinkError
from factlink_core.kb import KnowledgeBase
from factlink_core.metrics import Counts, best_threshold
from factlink_core.text import split_words
from factlink_core.vocabulary import PAD, SEP, UNK, Vocabulary

logger = logging.getLogger(__name__)

_LENGTH_QUANTILES = 0.3, 0.6, 0.85, 0.98
_FEW_TRIPLES, _MANY_TRIPLES = 4, 32
_SMALL_CORPUS = 5000
"""Under this many examples, compiling more shapes takes longer than the padding that they save."""


class Batch(NamedTuple):
    sentences: Sentences
    entities: PackedEntities
    targets: Targets


class BedTask:
    def __init__(
        self,
        trained: TrainedBed,
        kb: KnowledgeBase,
        examples: Sequence[Example],
        dev: Sequence[Document],
    ) -> None:
        self._trained, self._config, self._examples = trained, trained.config, examples
        self._pack = EntityPacker(trained.vocabulary, self._config.entity_tokens)
        self._predictor = Predictor(trained, kb)
        self._dev = [(document, list(self._predictor.read(document))) for document in dev]
        self.buckets = _buckets(examples)
        # Most batches fit one number of entity rows, which a few trial batches find.
        self._rows: dict[tuple[int, int], int] = {}
        rng = np.random.default_rng(self._config.seed)
        for bucket in sorted(set(self.buckets)):
            members = [i for i, other in enumerate(self.buckets) if other == bucket]
            trials = [rng.permutation(members)[: self._config.batch_size] for _ in range(12)]
            most = max(len(self._draw(trial.tolist(), rng).entities.entity) for trial in trials)
            self._rows[bucket] = 8 * (int(1.04 * most) // 8 + 1)

    @classmethod
    def prepare(
        cls,
        config: BedConfig,
        kb: KnowledgeBase,
        train: Sequence[Document],
        dev: Sequence[Document],
    ) -> Self:
        logger.info("Finding candidates for %s texts.", f"{len(train):,}")
        if config.start_from:
            trained = _continued(config, train)
        else:
            trained = _learn_reader(config, kb, train)
        documents = tqdm(train, desc="candidates", unit="text", leave=False, disable=None)
        examples = make_examples(documents, trained, kb)
        if not any(example.triples for example in examples):
            raise FactlinkError("No training sentence names both entities of a triple. Add some.")
        return cls(trained, kb, examples, dev)

    def batch(self, indices: Sequence[int], rng: np.random.Generator) -> Batch:
        batch = self._draw(indices, rng)
        entities = pad_rows(batch.entities, [self._rows[self.buckets[indices[0]]]])
        for tokens in (batch.sentences.tokens[..., 0], entities.tokens[..., 0]):
            dropped = rng.random(tokens.shape) < self._config.token_dropout
            tokens[dropped & (tokens != PAD) & (tokens != SEP)] = UNK
        return batch._replace(entities=entities)

    def init(self, key: jax.Array) -> Any:
        if self._config.start_from:
            return jax.tree.map(jnp.array, self._trained.params)
        inputs = _inputs(self.batch([0], np.random.default_rng(0)))
        return jax.jit(self._trained.model.init)(key, *inputs)["params"]

    def loss(self, params: Any, batch: Batch, key: jax.Array) -> jax.Array:
        logits: Any = self._trained.model.apply(
            {"params": params}, *_inputs(batch), training=True, rngs={"dropout": key}
        )
        return sequence_loss(logits, batch.targets).sum() / self._config.batch_size

    def evaluate(self, params: Any) -> dict[str, float]:
        self._predictor.params = params
        gold = [document for document, _ in self._dev]
        predicted = list(self._predictor.predict(self._dev, 0.0))
        if self._config.tune_threshold:
            threshold, counts = best_threshold(gold, predicted)
        else:
            pairs = ((g.facts, p.facts) for g, p in zip(gold, predicted, strict=True))
            threshold, counts = 0.0, Counts.of(pairs)
        return counts.to_dict() | {"threshold": threshold}

    def checkpoint(self, params: Any, scores: dict[str, float]) -> Checkpoint:
        trained = dataclasses.replace(self._trained, params=params, threshold=scores["threshold"])
        return trained.to_checkpoint()

    def _draw(self, indices: Sequence[int], rng: np.random.Generator) -> Batch:
        config = self._config
        drawn = [draw(self._examples[index], config, rng) for index in indices]
        examples = [example for example, _ in drawn]
        if config.blank_descriptions:
            examples = blank_descriptions(examples, config.blank_descriptions, rng)
        size, width = config.batch_size, min(config.train_candidates, config.candidates)
        time, triples = self.buckets[indices[0]]
        sentences, texts = pad_sentences([e.sentence for e in examples], (size, time, width))
        targets = pad_targets(examples, [weights for _, weights in drawn], (size, triples, width))
        return Batch(sentences, self._pack(texts), targets)


def _learn_reader(config: BedConfig, kb: KnowledgeBase, train: Sequence[Document]) -> TrainedBed:
    """Learns all that comes before the network: vocabulary, labels, lexicon and ranker."""
    finder = make_finder(config.mention_finder)
    entities = [kb[id_] for id_ in sorted({id_ for d in train for id_ in d.entities})]
    texts = [d.text for d in train] + [f"{e.name} {e.description}" for e in entities]
    vocabulary = Vocabulary.learn(
        map(split_words, texts), config.vocabulary_size, subwords=config.subwords
    )
    used = sorted({triple.relation for document in train for triple in document.triples})
    relations = {id_: kb.relations[id_].name if kb.relations else id_ for id_ in used}
    lexicon = Lexicon.learn(train, kb)
    ranker = learn_ranker(train, Matcher(kb, lexicon, finder), config.seed)
    return TrainedBed(config, vocabulary, relations, lexicon, ranker)


def _continued(config: BedConfig, train: Sequence[Document]) -> TrainedBed:
    """The checkpoint to start from, which must have the config's shape and the data's relations."""
    start = TrainedBed.load(Path(config.start_from))
    for key in ARCHITECTURE:
        if (theirs := getattr(start.config, key)) != getattr(config, key):
            raise FactlinkError(f"{config.start_from}: its {key} is {theirs}. Set the same value.")
    for document in train:
        if unknown := {triple.relation for triple in document.triples} - start.relations.keys():
            raise FactlinkError(
                f'{document.place}: {config.start_from} has no relation "{min(unknown)}". '
                "Train without start_from."
            )
    return dataclasses.replace(start, config=config)


def _buckets(examples: Sequence[Example]) -> list[tuple[int, int]]:
    """Each example's padded numbers of tokens and triples. Only common kinds get a tight fit."""
    sizes = [(len(example.sentence.tokens), len(example.triples)) for example in examples]
    is_small = len(examples) < _SMALL_CORPUS
    quantiles = np.quantile([tokens for tokens, _ in sizes], [1] if is_small else _LENGTH_QUANTILES)
    lengths = [4 * math.ceil(quantile / 4) for quantile in quantiles]

    def bucket(tokens: int, triples: int) -> tuple[int, int]:
        if triples > _FEW_TRIPLES:
            return round_up(tokens, lengths[-1:]), round_up(triples, [_MANY_TRIPLES])
        if tokens > lengths[-1]:
            return round_up(tokens, lengths[-1:]), _FEW_TRIPLES
        if triples > 1 or is_small:
            return lengths[-1], _FEW_TRIPLES
        return round_up(tokens, lengths), 1

    return [bucket(*size) for size in sizes]


def _inputs(batch: Batch) -> tuple[Any, ...]:
    targets = batch.targets
    return batch.sentences, batch.entities, targets.right.argmax(axis=-1), targets.relation
