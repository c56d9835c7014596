"""Passages and their candidates as padded arrays, of few shapes."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from bed_jax.candidates.finder import EVIDENCE, Candidates
from bed_jax.config import BedConfig
from factlink_core.kb.entries import Entry
from factlink_core.nn.batching import chunked, round_up
from factlink_core.text.passages import Passage
from factlink_core.text.vocabulary import SEP, Vocabulary

EntityText = tuple[str, str]
"""A name and a description."""

_FEW, _FEW_CANDIDATES = 4, 32
_LENGTHS, _BERT_LENGTHS = (24, 40, 64), (16, 24, 32, 40, 48, 64)
"""A step of BERT costs enough that more shapes are worth their compilation."""
_LONGEST_WARMED = 256
ROW = 64
"""The tokens in a row of whole entity texts. It doubles for a batch with a longer one."""


class Sentences(NamedTuple):
    tokens: Int[Any, "batch time 2"]
    """Each token's id and case."""
    present: Bool[Any, "batch candidate"]
    mentions: Int[Any, "batch candidate 2"]
    """A range of tokens, end excluded."""
    evidence: Float[Any, "batch candidate evidence"]
    entity: Int[Any, "batch candidate"]
    """The candidate's number among the batch's distinct entities."""


class PackedEntities(NamedTuple):
    """Entity texts laid end to end in rows, so that short ones cost little."""

    tokens: Int[Any, "row time 2"]
    entity: Int[Any, "row time"]
    """Whose token it is, or -1 for padding."""


@dataclasses.dataclass(frozen=True, slots=True)
class Sentence:
    """A passage as the model reads it."""

    tokens: Int[np.ndarray, "time 2"]
    word_starts: Int[np.ndarray, " word"]
    """The first token of each word, and the number of tokens at the end."""
    candidates: Candidates

    @classmethod
    def encode(cls, passage: Passage, candidates: Candidates, vocabulary: Vocabulary) -> Self:
        words = vocabulary.encode_words(passage.words, passage.spans)
        tokens = np.array(list(itertools.chain.from_iterable(words)), np.int32)
        return cls(tokens, np.cumsum([0, *map(len, words)], dtype=np.int32), candidates)


def pad_sentences(
    sentences: Sequence[Sentence], shape: tuple[int, int, int]
) -> tuple[Sentences, list[EntityText]]:
    """Pads to (sentences, tokens, candidates), and lists the distinct entity texts."""
    size, time, width = shape
    batch = Sentences(
        tokens=np.zeros((size, time, 2), np.int32),
        present=np.zeros((size, width), bool),
        mentions=np.zeros((size, width, 2), np.int32),
        evidence=np.zeros((size, width, len(EVIDENCE)), np.float32),
        entity=np.zeros((size, width), np.int32),
    )
    numbers: dict[EntityText, int] = {}
    for row, sentence in enumerate(sentences):
        candidates = sentence.candidates
        count = len(candidates.entities)
        batch.tokens[row, : len(sentence.tokens)] = sentence.tokens
        batch.present[row, :count] = True
        batch.mentions[row, :count] = sentence.word_starts[candidates.mentions]
        batch.evidence[row, :count] = candidates.evidence
        batch.entity[row, :count] = [
            numbers.setdefault((entity.name, entity.description), len(numbers))
            for entity in candidates.entities
        ]
    return batch, list(numbers)


class EntityPacker:
    """Turns entity texts into rows of `name [SEP] description`. With no `length`, none is cut."""

    def __init__(self, vocabulary: Vocabulary, length: int | None) -> None:
        self._vocabulary, self._length = vocabulary, length
        self._tokens = functools.lru_cache(maxsize=1 << 18)(self._encode)

    def __call__(self, texts: Sequence[EntityText]) -> PackedEntities:
        encoded = list(map(self._tokens, texts))
        return pack(encoded, self._length or round_up(max(map(len, encoded), default=0), [ROW]))

    def _encode(self, text: EntityText) -> Int[np.ndarray, "time 2"]:
        name, description = map(self._vocabulary.encode_text, text)
        return np.array([*name, (SEP, 0), *description][: self._length], np.int32)


def pack(encoded: Sequence[Int[np.ndarray, "time 2"]], length: int) -> PackedEntities:
    """Best fit, longest first. Each text lies within one row."""
    rows_with_room: list[list[int]] = [[] for _ in range(length + 1)]
    tokens = np.zeros((len(encoded), length, 2), np.int32)
    entity = np.full((len(encoded), length), -1, np.int32)
    rows = 0
    for number in sorted(range(len(encoded)), key=lambda number: -len(encoded[number])):
        size = len(encoded[number])
        room = next((r for r in range(size, length) if rows_with_room[r]), length)
        if room == length:
            rows_with_room[room].append(rows)
            rows += 1
        row, start = rows_with_room[room].pop(), length - room
        tokens[row, start : start + size] = encoded[number]
        entity[row, start : start + size] = number
        rows_with_room[room - size].append(row)
    return PackedEntities(tokens[:rows], entity[:rows])


def pad_rows(packed: PackedEntities, sizes: Sequence[int]) -> PackedEntities:
    """Adds empty rows, up to the next of `sizes`."""
    rows = len(packed.entity)
    extra = (0, round_up(rows, sizes) - rows)
    return PackedEntities(
        np.pad(packed.tokens, (extra, (0, 0), (0, 0))),
        np.pad(packed.entity, (extra, (0, 0)), constant_values=-1),
    )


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
        padded_shape(config, size, length, count)
        for length in range(1, _LONGEST_WARMED + 1)
        for size in ((1, full_batch()) if length <= _LENGTHS[-1] else (1,))
        for count in (1, config.candidates)
    }
    for size, length, count in sorted(shapes):
        # Many long names need the larger shape of the entity encoder, and one the smaller.
        words = config.entity_tokens or ROW // 2
        names = [f"{n} " * words if size > _FEW else "a" for n in range(count)]
        entities = tuple(Entry(name, name) for name in names)
        candidates = Candidates.without_evidence(entities, np.tile(np.arange(2), (count, 1)))
        yield [Sentence(np.ones((length, 2), np.int32), np.arange(2), candidates)] * size


def padded_shape(
    config: BedConfig, size: int, tokens: int, candidates: int
) -> tuple[int, int, int]:
    """What a batch for inference is padded to."""
    is_narrow = size > _FEW and candidates <= _FEW_CANDIDATES < config.candidates
    return (
        round_up(size, (_FEW, full_batch())),
        round_up(tokens, _BERT_LENGTHS if config.pretrained else _LENGTHS),
        _FEW_CANDIDATES if is_narrow else config.candidates,
    )
