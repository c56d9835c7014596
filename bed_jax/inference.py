"""What every way of deciding needs at run time: batches of few shapes, and entities' vectors."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np
from jaxtyping import Float

from bed_jax.batches import (
    EntityPacker,
    EntityText,
    PackedEntities,
    Sentence,
    Sentences,
    pad_rows,
    pad_sentences,
)
from bed_jax.bi_encoder import BiEncoder
from bed_jax.trained import TrainedBed
from factlink_core.batching import chunked, round_up

_BATCH_SIZES, _ENTITY_ROWS = (4, 64), (8, 128)
_LENGTHS, _BERT_LENGTHS = (32, 64), (16, 24, 32, 40, 48, 64)
"""A step of BERT costs enough that more shapes are worth their compilation."""
_CACHED_VECTORS = 100_000


class Found(NamedTuple):
    """A triple, by the numbers of its candidates and of its relation."""

    head: int
    relation: int
    tail: int
    score: float


class Decider(Protocol):
    def use(self, params: Any) -> None:
        """Changes the weights, and keeps the compiled code."""

    def __call__(self, sentences: Sequence[Sentence], min_score: float) -> list[list[Found]]:
        """The triples of each sentence of one batch."""


def by_length(sentences: Sequence[Sentence]) -> list[list[int]]:
    """Batches of the numbers of those sentences that have two candidates or more."""
    useful = [i for i, sentence in enumerate(sentences) if len(sentence.candidates.entities) > 1]
    useful.sort(key=lambda index: len(sentences[index].tokens))
    return list(chunked(useful, _BATCH_SIZES[-1]))


class EntityVectors:
    """Encodes entities, and remembers the vectors by their text."""

    def __init__(self, trained: TrainedBed, params: Any) -> None:
        self._config = trained.config
        self._pack = EntityPacker(trained.vocabulary, trained.config.entity_tokens)
        self._encode = jax.jit(functools.partial(_encode_rows, trained.model))
        self.use(params)

    def use(self, params: Any) -> None:
        self._params, self._known = params, dict[EntityText, np.ndarray]()

    def __call__(self, texts: Sequence[EntityText]) -> Float[np.ndarray, "text entity"]:
        if len(self._known) > _CACHED_VECTORS:
            self._known.clear()
        fresh = [text for text in dict.fromkeys(texts) if text not in self._known]
        packed = self._pack(fresh)
        for first in range(0, len(packed.entity), _ENTITY_ROWS[-1]):
            tokens, entity = (array[first : first + _ENTITY_ROWS[-1]] for array in packed)
            numbers = np.unique(entity[entity >= 0])
            local = np.where(entity >= 0, np.searchsorted(numbers, entity), -1).astype(np.int32)
            rows = pad_rows(PackedEntities(tokens, local), _ENTITY_ROWS)
            encoded = np.asarray(self._encode(self._params, rows))[: len(numbers)].copy()
            self._known.update(zip((fresh[n] for n in numbers), encoded, strict=True))
        return np.stack([self._known[text] for text in texts])

    def batch(
        self, sentences: Sequence[Sentence]
    ) -> tuple[Sentences, Float[np.ndarray, "batch candidate entity"]]:
        """The padded sentences, and their candidates' vectors."""
        longest = max(len(sentence.tokens) for sentence in sentences)
        shape = (
            round_up(len(sentences), _BATCH_SIZES),
            round_up(longest, _BERT_LENGTHS if self._config.pretrained else _LENGTHS),
            self._config.candidates,
        )
        batch, texts = pad_sentences(sentences, shape)
        return batch, self(texts)[batch.entity]


def _encode_rows(model: BiEncoder, params: Any, rows: PackedEntities) -> Any:
    most = rows.entity.size // 2  # A name and [SEP] take two tokens or more.
    return model.apply({"params": params}, rows, most, method=BiEncoder.encode_entities)
