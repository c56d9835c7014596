"""Pairs as padded arrays: of words with their vectors, or of a pretrained encoder's pieces."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from tokenizers import Tokenizer

from capsnet_jax.config import CapsNetConfig
from capsnet_jax.data.pairs import Pair
from factlink_core.nn.batching import round_up
from factlink_core.text.passages import fold, split_words
from factlink_core.text.vectors import Vectors
from factlink_core.text.vocabulary import Vocabulary

MAX_DISTANCE = 40
"""Distances to an entity are clipped to this."""
_LENGTHS = 16, 24, 36, 56, 96
_WORD_MARKERS = ("<e1>", "</e1>"), ("<e2>", "</e2>")
_PIECE_MARKERS = ("$", "$"), ("#", "#")
"""R-BERT's (Wu and He 2019), which every BERT vocabulary has."""


class Inputs(NamedTuple):
    ids: Int[Any, "batch time"]
    vectors: Float[Any, "batch time word"]
    """The fixed part of each word's embedding."""
    distances: Int[Any, "batch time 2"]
    """To the head and to the tail, counted from -MAX_DISTANCE."""
    entities: Bool[Any, "batch time 2"]
    """Whether the token is of the head, and whether it is of the tail."""
    mask: Bool[Any, "batch time"]


@dataclasses.dataclass(frozen=True, slots=True)
class Tokens:
    """One pair's rows of `Inputs`."""

    ids: Int[np.ndarray, " time"]
    vectors: Float[np.ndarray, "time word"]
    distances: Int[np.ndarray, "time 2"]

    @property
    def padded_length(self) -> int:
        return round_up(len(self.ids), _LENGTHS)

    def with_entities_of(self, other: "Tokens") -> "Tokens":
        """For words, where an entity is one token."""
        ours, theirs = ((own.distances == 0).argmax(axis=0) for own in (self, other))
        ids, vectors = self.ids.copy(), self.vectors.copy()
        ids[ours], vectors[ours] = other.ids[theirs], other.vectors[theirs]
        return Tokens(ids, vectors, self.distances)


@dataclasses.dataclass(frozen=True)
class WordReader:
    """The paper's input: lower-case words, and an entity of several words as one token."""

    config: CapsNetConfig
    vocabulary: Vocabulary
    vectors: Vectors

    def __call__(self, pair: Pair) -> Tokens:
        words, distances = pair_words(pair, self.config)
        ids = np.array([id_ for id_, _ in self.vocabulary.encode(words)], np.int32)
        return Tokens(ids, np.stack([self.vectors[word] for word in words]), distances)


@dataclasses.dataclass(frozen=True)
class PieceReader:
    """A pretrained encoder's own pieces, between its [CLS] and [SEP]."""

    config: CapsNetConfig
    tokenizer: Tokenizer

    def __call__(self, pair: Pair) -> Tokens:
        parts = [
            (self.tokenizer.encode(text, add_special_tokens=False).ids, roles)
            for text, roles in _parts(pair, self.config, _PIECE_MARKERS)
        ]
        # An entity keeps a token even if the tokenizer drops all its characters.
        unknown = [self.tokenizer.token_to_id("[UNK]") or 0]
        parts = [(ids or unknown if any(roles) else ids, roles) for ids, roles in parts]
        ids, distances = _window(parts, self.config.window - 2, self.config.context)
        first, last = self.tokenizer.encode("").ids
        return Tokens(
            np.array([first, *ids, last], np.int32),
            np.zeros((len(ids) + 2, 0), np.float32),
            np.pad(distances, ((1, 1), (0, 0)), constant_values=MAX_DISTANCE),
        )


def pair_words(pair: Pair, config: CapsNetConfig) -> tuple[list[str], Int[np.ndarray, "time 2"]]:
    """The pair's tokens, and the distance of each to the head and to the tail."""
    markers = set(itertools.chain(*_WORD_MARKERS)) if config.markers else set()
    parts = []
    for text, roles in _parts(pair, config, _WORD_MARKERS):
        words = [text] if text in markers else list(map(fold, split_words(text)))
        parts.append((["_".join(words)] if any(roles) and words else words, roles))
    return _window(parts, config.window, config.context)


def pad(examples: Sequence[Tokens], size: int) -> Inputs:
    time = max(example.padded_length for example in examples)
    inputs = Inputs(
        ids=np.zeros((size, time), np.int32),
        vectors=np.zeros((size, time, examples[0].vectors.shape[1]), np.float32),
        distances=np.zeros((size, time, 2), np.int32),
        entities=np.zeros((size, time, 2), bool),
        mask=np.zeros((size, time), bool),
    )
    for row, example in enumerate(examples):
        at = row, slice(len(example.ids))
        inputs.ids[at], inputs.vectors[at] = example.ids, example.vectors
        inputs.distances[at] = example.distances + MAX_DISTANCE
        inputs.entities[at], inputs.mask[at] = example.distances == 0, True
    return inputs


def _parts(
    pair: Pair, config: CapsNetConfig, markers: Sequence[tuple[str, str]]
) -> list[tuple[str, tuple[bool, bool]]]:
    """The text, cut at the entities' edges, and whether each part is of the head and the tail."""
    text, head, tail = pair.text, pair.head, pair.tail
    marked = list(zip((head, tail), markers, strict=True)) if config.markers else []
    reach = 40 * config.window  # Characters past this are never in the window.
    parts = []
    for start, end in itertools.pairwise(sorted({0, *head, *tail, len(text)})):
        roles = head[0] <= start < head[1], tail[0] <= start < tail[1]
        is_long = end - start > 2 * reach and not any(roles)
        part = (
            f"{text[start : start + reach]} {text[end - reach : end]}"
            if is_long
            else text[start:end]
        )
        parts += [(mark[0], (False, False)) for span, mark in marked if span[0] == start]
        parts.append((part, roles))
        parts += [(mark[1], (False, False)) for span, mark in marked if span[1] == end]
    return parts


def _window(
    parts: Sequence[tuple[list[Any], tuple[bool, bool]]], size: int, context: int
) -> tuple[list[Any], Int[np.ndarray, "time 2"]]:
    """Up to `size` tokens nearest to the entities, and at most `context` on each outer side."""
    tokens = [token for part, _ in parts for token in part]
    roles = np.array([roles for part, roles in parts for _ in part])
    first, last = roles.argmax(axis=0), len(tokens) - 1 - roles[::-1].argmax(axis=0)
    index = np.arange(len(tokens))[:, None]
    distances = index - np.clip(index, first, last)
    outside = np.maximum(first.min() - index, index - last.max())[:, 0]
    allowed = np.flatnonzero(outside <= context)
    # Tokens between the entities tell the most, so they count as nearer.
    farness = np.abs(index - first).min(axis=1) * np.where(outside > 0, 4, 1)
    kept = np.sort(allowed[np.argsort(farness[allowed], kind="stable")[:size]])
    clipped = np.clip(distances[kept], -MAX_DISTANCE, MAX_DISTANCE).astype(np.int32)
    return [tokens[i] for i in kept], clipped
