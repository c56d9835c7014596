"""The decoder as a task for the trainer."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from bed_jax.batches import pad_sentences
from bed_jax.config import BedConfig
from bed_jax.examples import Example, draw, make_examples, pad_targets, roles
from bed_jax.loss import sequence_loss, usual_steps
from bed_jax.predictor import DecoderPredictor
from bed_jax.training.preparation import prepare
from bed_jax.training.sampling import blank_descriptions
from bed_jax.training.sources import Source
from bed_jax.training.task import SMALL_CORPUS, Batch, BiEncoderTask, Bucket, common_lengths
from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.nn.batching import round_up

_FEW_TRIPLES, _MANY_TRIPLES = 4, 32


class DecoderTask(BiEncoderTask):
    predictor = DecoderPredictor

    def __init__(
        self, config: BedConfig, sources: Sequence[Source], dev: Sequence[Document]
    ) -> None:
        sources = [source.hiding(config.hide_gold) for source in sources]
        self.untuned_threshold = 0.5 if config.marginals else 0.0
        trained = prepare(config, sources)
        self._examples = [e for source in sources for e in make_examples(source, trained)]
        if not any(example.triples for example in self._examples):
            raise FactlinkError("No training sentence names both entities of a triple. Add some.")
        self._usual_steps = usual_steps(len(example.triples) for example in self._examples)
        super().__init__(trained, _buckets(self._examples), sources[0].kb, dev)

    def _draw(self, indices: Sequence[int], rng: np.random.Generator) -> Batch:
        config = self._config
        time, triples = self.buckets[indices[0]]
        size, width = config.batch_size, 2 * triples + config.train_candidates
        width = min(width, config.candidates + (0 if config.tie_mentions else 2 * triples))
        drawn = [draw(self._examples[index], width, rng) for index in indices]
        examples = [example for example, _ in drawn]
        sentences = blank_descriptions(
            [e.sentence for e in examples], map(roles, examples), config.blank_descriptions, rng
        )
        padded, texts = pad_sentences(sentences, (size, time, width))
        targets = pad_targets(examples, [weights for _, weights in drawn], (size, triples, width))
        return Batch(padded, self._pack(texts), targets)

    def _inputs(self, batch: Batch) -> tuple[Any, ...]:
        targets = batch.targets
        return batch.sentences, batch.entities, targets.right.argmax(axis=-1), targets.relation

    def _losses(self, outputs: Any, targets: Any) -> jax.Array:
        return sequence_loss(outputs, targets, self._usual_steps, self._config.equal_steps)


def _buckets(examples: Sequence[Example]) -> list[Bucket]:
    """Only common kinds of example get a tight fit."""
    sizes = [(len(example.sentence.tokens), len(example.triples)) for example in examples]
    lengths = common_lengths(every := [tokens for tokens, _ in sizes])
    most = math.ceil(np.quantile(every, 0.9))
    roomy = [most, lengths[-1]] if 2 * most <= lengths[-1] else lengths[-1:]

    def bucket(tokens: int, triples: int) -> Bucket:
        if triples > _FEW_TRIPLES:
            return round_up(tokens, lengths[-1:]), round_up(triples, [_MANY_TRIPLES])
        if tokens > lengths[-1]:
            return round_up(tokens, lengths[-1:]), _FEW_TRIPLES
        if triples > 1 or len(examples) < SMALL_CORPUS:
            return round_up(tokens, roomy), _FEW_TRIPLES
        return round_up(tokens, lengths), 1

    return [bucket(*size) for size in sizes]
