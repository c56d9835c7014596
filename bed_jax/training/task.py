"""What the decoder's task and the pair scorer's share: batches' entities, first weights and dev."""

import abc
import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from bed_jax.batches import EntityPacker, PackedEntities, Sentences, pad_rows
from bed_jax.checkpoint import TrainedBed
from bed_jax.extractor import BedExtractor
from bed_jax.predictor import Predictor
from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.kb.store import KnowledgeBase
from factlink_core.metrics import best_threshold, counts_at
from factlink_core.text.vectors import with_vectors
from factlink_core.text.vocabulary import PAD, SEP, UNK
from factlink_core.training.checkpoint import Checkpoint

Bucket = tuple[int, int]
"""The padded number of tokens, and that of triples or of slots."""

_LENGTH_QUANTILES = 0.3, 0.6, 0.85, 0.98
SMALL_CORPUS = 5000
"""Under this many examples, compiling more shapes takes longer than the padding that they save."""


class Batch(NamedTuple):
    sentences: Sentences
    entities: PackedEntities
    targets: Any
    relations: Any = None


class BiEncoderTask(abc.ABC):
    predictor: type[Predictor]
    untuned_threshold: float
    highest_threshold = 1.0

    def __init__(
        self, trained: TrainedBed, buckets: list[Bucket], kb: KnowledgeBase, dev: Sequence[Document]
    ) -> None:
        self._trained, self._config, self.buckets = trained, trained.config, buckets
        self._pack = EntityPacker(trained.vocabulary, self._config.entity_tokens)
        self._extractor = BedExtractor(trained, self.predictor, kb)
        self._model = self._extractor.predictor.model
        if not self._extractor.relations:
            raise FactlinkError(
                "The first --data folder has none of the relations that are trained on, so its dev "
                "split can score nothing. Put another folder first."
            )
        self._dev, self._dev_read = dev, list(self._extractor.read(dev))
        # Most batches fit one number of entity tokens, which a few trial batches find.
        self._room: dict[Bucket, int] = {}
        rng = np.random.default_rng(self._config.seed)
        for bucket in sorted(set(buckets)):
            members = [i for i, other in enumerate(buckets) if other == bucket]
            trials = [rng.permutation(members)[: self._config.batch_size] for _ in range(12)]
            most = max(self._draw(trial.tolist(), rng).entities.entity.size for trial in trials)
            self._room[bucket] = int(1.04 * most)

    @abc.abstractmethod
    def _draw(self, indices: Sequence[int], rng: np.random.Generator) -> Batch:
        """A random view of these examples."""

    @abc.abstractmethod
    def _inputs(self, batch: Batch) -> tuple[Any, ...]:
        """The arguments of the model."""

    @abc.abstractmethod
    def _losses(self, outputs: Any, targets: Any) -> jax.Array:
        """One for each row."""

    def batch(self, indices: Sequence[int], rng: np.random.Generator) -> Batch:
        batch = self._draw(indices, rng)
        rows = self._room[self.buckets[indices[0]]] // batch.entities.entity.shape[1]
        entities = pad_rows(batch.entities, [8 * (rows // 8 + 1)])
        for tokens in (batch.sentences.tokens[..., 0], entities.tokens[..., 0]):
            dropped = rng.random(tokens.shape) < self._config.token_dropout
            tokens[dropped & (tokens != PAD) & (tokens != SEP)] = UNK
        return batch._replace(entities=entities)

    def init(self, key: jax.Array) -> Any:
        trained, inputs = self._trained, self._inputs(self.batch([0], np.random.default_rng(0)))

        def untrained(key: jax.Array, *inputs: Any) -> dict[str, Any]:
            params = self._model.init(key, *inputs)["params"]
            return {name: tree for name, tree in params.items() if name not in trained.params}

        params = jax.jit(untrained)(key, *inputs) | trained.params
        if self._config.vectors:
            ids, path = params["embedding"]["ids"], Path(self._config.vectors)
            ids["embedding"] = with_vectors(ids["embedding"], path, trained.vocabulary)
        return jax.tree.map(jnp.array, params)

    def loss(self, params: Any, batch: Batch, key: jax.Array) -> jax.Array:
        outputs = self._model.apply(
            {"params": params}, *self._inputs(batch), training=True, rngs={"dropout": key}
        )
        with jax.named_scope("loss"):
            return self._losses(outputs, batch.targets).sum() / self._config.batch_size

    def evaluate(self, params: Any) -> dict[str, float]:
        self._extractor.predictor.use(params)
        gold, predicted = self._dev, list(self._extractor.predict(self._dev_read, 0.0))
        config, threshold = self._config, self.untuned_threshold
        if config.tune_threshold:
            best, _ = best_threshold(gold, predicted, config.min_precision)
            threshold = min(best, self.highest_threshold)
        return counts_at(gold, predicted, threshold).to_dict() | {"threshold": threshold}

    def checkpoint(self, params: Any, scores: dict[str, float]) -> Checkpoint:
        trained = dataclasses.replace(self._trained, params=params, threshold=scores["threshold"])
        return trained.to_checkpoint()


def common_lengths(lengths: Sequence[int]) -> list[int]:
    """The few numbers of tokens to pad to."""
    quantiles = np.quantile(lengths, [1] if len(lengths) < SMALL_CORPUS else _LENGTH_QUANTILES)
    return [4 * math.ceil(quantile / 4) for quantile in quantiles]
