"""Batches for inference: of few shapes, and with their entities already encoded."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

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
from bed_jax.candidates import EVIDENCE, Candidates
from bed_jax.config import BedConfig
from bed_jax.trained import TrainedBed
from factlink_core.kb.entries import Entry
from factlink_core.nn import profiling
from factlink_core.nn.batching import chunked, round_up

_FEW, _FEW_ROWS, _FEW_CANDIDATES = 4, 16, 32
_LENGTHS, _BERT_LENGTHS = (24, 40, 64), (16, 24, 32, 40, 48, 64)
"""A step of BERT costs enough that more shapes are worth their compilation."""
_LONGEST_WARMED = 256
_CACHED_VECTORS = 100_000


def full_batch() -> int:
    """A CPU is fastest on what fits its caches, and an accelerator on much at once."""
    return 32 if jax.default_backend() == "cpu" else 256


def by_length(sentences: Sequence[Sentence]) -> list[list[int]]:
    """Batches of the numbers of those sentences that have two candidates or more.

    Those with few candidates go together, and the rare long ones a few at a time, so that they pad
    no others.
    """
    lengths = {n: len(s.tokens) for n, s in enumerate(sentences) if len(s.candidates.entities) > 1}
    order = sorted(lengths, key=lengths.__getitem__)
    common = [index for index in order if lengths[index] <= _LENGTHS[-1]]
    long = order[len(common) :]
    common.sort(key=lambda index: len(sentences[index].candidates.entities) > _FEW_CANDIDATES)
    batches = [*chunked(common, full_batch()), *chunked(long, _FEW)]
    return [part for b in batches for part in (chunked(b, _FEW) if len(b) <= 3 * _FEW else [b])]


def stand_ins(config: BedConfig) -> Iterator[list[Sentence]]:
    """A batch of each shape that text of up to `_LONGEST_WARMED` tokens a sentence has."""
    shapes = {
        _shape(config, size, length, count)
        for length in range(1, _LONGEST_WARMED + 1)
        for size in ((1, full_batch()) if length <= _LENGTHS[-1] else (1,))
        for count in (1, config.candidates)
    }
    for size, length, count in sorted(shapes):
        # Many long names need the larger shape of the entity encoder, and one the smaller.
        names = [f"{n} " * config.entity_tokens if size > _FEW else "a" for n in range(count)]
        mentions, evidence = np.tile(np.arange(2), (count, 1)), np.zeros((count, len(EVIDENCE)))
        candidates = Candidates(tuple(Entry(name, name) for name in names), mentions, evidence)
        yield [Sentence(np.ones((length, 2), np.int32), np.arange(2), candidates)] * size


class EntityVectors:
    """Encodes entities, and remembers the vectors by their text."""

    def __init__(self, trained: TrainedBed, params: Any) -> None:
        self._config = trained.config
        self._pack = EntityPacker(trained.vocabulary, trained.config.entity_tokens)
        self._encode = profiling.jit(
            "entity_encoder", functools.partial(_encode_rows, trained.model)
        )
        self.use(params)

    def use(self, params: Any) -> None:
        self._params, self._known = params, dict[EntityText, np.ndarray]()

    def __call__(self, texts: Sequence[EntityText]) -> Float[np.ndarray, "text entity"]:
        if len(self._known) > _CACHED_VECTORS:
            self._known.clear()
        fresh = [text for text in dict.fromkeys(texts) if text not in self._known]
        packed = self._pack(fresh)
        most = 2 * full_batch()
        for first in range(0, len(packed.entity), most):
            tokens, entity = (array[first : first + most] for array in packed)
            numbers = np.unique(entity[entity >= 0])
            local = np.where(entity >= 0, np.searchsorted(numbers, entity), -1).astype(np.int32)
            rows = pad_rows(PackedEntities(tokens, local), (_FEW_ROWS, most))
            encoded = np.asarray(self._encode(self._params, rows))[: len(numbers)].copy()
            self._known.update(zip((fresh[n] for n in numbers), encoded, strict=True))
        return np.array([self._known[text] for text in texts])

    def batch(
        self, sentences: Sequence[Sentence]
    ) -> tuple[Sentences, Float[np.ndarray, "batch candidate entity"]]:
        """The padded sentences, and their candidates' vectors."""
        longest = max(len(sentence.tokens) for sentence in sentences)
        most = max(len(sentence.candidates.entities) for sentence in sentences)
        batch, texts = pad_sentences(sentences, _shape(self._config, len(sentences), longest, most))
        return batch, self(texts)[batch.entity]


def _encode_rows(model: BiEncoder, params: Any, rows: PackedEntities) -> Any:
    most = rows.entity.size // 2  # A name and [SEP] take two tokens or more.
    return model.apply({"params": params}, rows, most, method=BiEncoder.encode_entities)


def _shape(config: BedConfig, size: int, tokens: int, candidates: int) -> tuple[int, int, int]:
    """What a batch is padded to."""
    is_narrow = size > _FEW and candidates <= _FEW_CANDIDATES < config.candidates
    return (
        round_up(size, (_FEW, full_batch())),
        round_up(tokens, _BERT_LENGTHS if config.pretrained else _LENGTHS),
        _FEW_CANDIDATES if is_narrow else config.candidates,
    )
