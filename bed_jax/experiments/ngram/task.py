"""Training N-gram Attention, on the sentences and on a (name, id) pair for each entity."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Float, Int

from bed_jax.experiments.ngram.checkpoint import TrainedNGram, pad_tokens
from bed_jax.experiments.ngram.embeddings import anchor, skipgram, train_transe
from bed_jax.experiments.ngram.model import END, NGramConfig
from bed_jax.experiments.ngram.predictor import MAX_TRIPLES, NGramPredictor
from bed_jax.training.task import common_lengths
from factlink_core.corpus.data_folder import require_part
from factlink_core.corpus.documents import Document, read_corpus
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.metrics import Counts
from factlink_core.nn.batching import round_up
from factlink_core.text.passages import split_words
from factlink_core.text.vocabulary import Token, Vocabulary
from factlink_core.training.checkpoint import Checkpoint
from factlink_core.training.trainer import train
from factlink_core.training.workdir import claim

_NAME_LENGTHS = 4, 32
_SAMPLED = 4096


class _Example(NamedTuple):
    tokens: list[Token]
    ids: list[int]
    """What to write: the triples and END, or the one entity of a name."""


class _Batch(NamedTuple):
    tokens: Int[Any, "batch time 2"]
    ids: Int[Any, "batch 3*triple+1"]
    """-1 is padding."""
    sampled: Int[Any, " entity"]
    """The entities of this step's softmax: those of the batch, and a sample of the rest."""
    log_weight: Float[Any, " entity"]
    """How many entities each stands for."""


def train_ngram(
    config: NGramConfig, data: Path, kb: KnowledgeBase, entities: Sequence[str], workdir: Path
) -> None:
    """`entities` are the ids of the output layer."""
    inputs = {part: require_part(data, part) for part in ("train", "dev", "entities")}

    def task() -> NGramTask:
        documents, dev = read_corpus(inputs["train"]), read_corpus(inputs["dev"])
        return NGramTask(config, documents, dev, [kb[id_] for id_ in entities], kb)

    with claim(workdir, config, data, inputs):
        train(task, config, workdir)


class NGramTask:
    def __init__(
        self,
        config: NGramConfig,
        documents: Sequence[Document],
        dev: Sequence[Document],
        entities: Sequence[Entry],
        kb: KnowledgeBase,
    ) -> None:
        texts, names = [d.text for d in documents], [entity.name for entity in entities]
        # A word that is seen once is left out of a vocabulary, so the names count twice.
        words = map(split_words, texts + 2 * names)
        vocabulary = Vocabulary.learn(words, config.vocabulary_size, subwords=False)
        relations = sorted({t.relation for document in documents for t in document.triples})
        numbers = {entity.id: number for number, entity in enumerate(entities, END + 1)}

        def facts(document: Document) -> list[tuple[int, int, int]]:
            ordered = sorted(document.triples, key=lambda t: (t.head_span or (), t.tail_span or ()))
            own = ((numbers[t.head], relations.index(t.relation), numbers[t.tail]) for t in ordered)
            return list(dict.fromkeys(own))

        written = list(map(facts, documents))
        targets = [[id_ for fact in own[:MAX_TRIPLES] for id_ in fact] + [END] for own in written]
        targets += [[numbers[entity.id]] for entity in entities]
        self._examples = [
            _Example(vocabulary.encode(split_words(text)), ids)
            for text, ids in zip(texts + names, targets, strict=True)
        ]
        self.buckets = _buckets(self._examples, len(texts))

        self._config, self._dev, self._words, transe = config, dev, {}, None
        if config.pretrained_embeddings:
            vectors = skipgram(documents, entities, config.embedding_width, config.seed)
            table = vectors.table - vectors.table.mean(axis=0)
            self._words = dict(zip(vectors.words, 0.1 * table / table.std(), strict=True))
            first = [np.ones(config.embedding_width, np.float32)]
            first += [self._words[anchor(entity.id)] for entity in entities]
            known = np.array(sorted({fact for own in written for fact in own}))
            transe = train_transe(np.stack(first), len(relations), known, config.seed)
        self._trained = TrainedNGram(config, vocabulary, ["", *numbers], relations, transe)
        self._predictor = NGramPredictor(self._trained, kb)

    def batch(self, indices: Sequence[int], rng: np.random.Generator) -> _Batch:
        (time, steps), size = self.buckets[indices[0]], self._config.batch_size
        examples = [self._examples[index] for index in indices]
        ids = np.full((size, steps), -1, np.int32)
        for row, example in enumerate(examples):
            ids[row, : len(example.ids)] = example.ids
        tokens = pad_tokens([example.tokens for example in examples], size, time)
        is_own = np.zeros(len(self._trained.entities), bool)
        is_own[np.maximum(ids[:, np.arange(steps) % 3 != 1], END)] = True
        own, rest = np.flatnonzero(is_own), np.flatnonzero(~is_own)
        others = rng.choice(rest, min(len(rest), max(_SAMPLED, ids.size + 1) - len(own)), False)
        sampled = np.sort(np.concatenate([own, others]))
        log_weight = ~is_own[sampled] * np.log(max(1, len(rest)) / max(1, len(others)))
        return _Batch(tokens, ids, sampled, log_weight.astype(np.float32))

    def init(self, key: jax.Array) -> Any:
        trained, tokens = self._trained, pad_tokens([], 1, 4)
        params = jax.jit(trained.model.init)(key, tokens, np.zeros((1, 1, 3), int))["params"]
        if trained.transe:
            table = np.array(params["embedding"]["ids"]["embedding"])
            for word, vector in self._words.items():
                if (id_ := trained.vocabulary.id_of(word)) is not None:
                    table[id_] = vector
            params["embedding"]["ids"]["embedding"] = table
            params["entity_table"] = trained.transe["entities"]
        return jax.tree.map(jnp.array, params)

    def loss(self, params: Any, batch: _Batch, key: jax.Array) -> jax.Array:
        ids, (size, steps) = jnp.maximum(batch.ids, 0), batch.ids.shape
        written = ids[:, :-1].reshape(size, steps // 3, 3)
        queries = self._trained.model.apply(
            {"params": params}, batch.tokens, written, training=True, rngs={"dropout": key}
        )
        total, is_relation = jnp.zeros(()), np.arange(steps) % 3 == 1
        entities = params["entity_table"][batch.sampled]
        for own, table, labels, bias in (
            (is_relation, params["relation_table"], ids, 0),
            (~is_relation, entities, jnp.searchsorted(batch.sampled, ids), batch.log_weight),
        ):
            logits = queries[:, own].reshape(-1, queries.shape[-1]) @ table.T + bias
            losses = optax.softmax_cross_entropy_with_integer_labels(logits, labels[:, own].ravel())
            total += losses.sum(where=batch.ids[:, own].ravel() >= 0)
        return total / size

    def evaluate(self, params: Any) -> dict[str, float]:
        self._predictor.params = params
        found = self._predictor.extract([document.text for document in self._dev])
        pairs = zip(self._dev, found, strict=True)
        return Counts.of((gold.facts, guess.facts) for gold, guess in pairs).to_dict()

    def checkpoint(self, params: Any, scores: dict[str, float]) -> Checkpoint:
        return dataclasses.replace(self._trained, params=params).to_checkpoint()


def _buckets(examples: Sequence[_Example], sentences: int) -> list[tuple[int, int]]:
    """The padded numbers of tokens and of steps. The names come after the sentences."""
    lengths = common_lengths([len(example.tokens) for example in examples[:sentences]])
    buckets = []
    for tokens, ids in examples[:sentences]:
        steps = round_up(len(ids), [4, 7, 3 * MAX_TRIPLES + 1])
        buckets.append((round_up(len(tokens), lengths if steps == 4 else lengths[-1:]), steps))
    return buckets + [(round_up(len(e.tokens), _NAME_LENGTHS), 1) for e in examples[sentences:]]
