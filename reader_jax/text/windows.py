"""A document as overlapping windows of tokens, and windows packed into the rows of a batch."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from factlink_core.text.sentences import InAName, split_sentences
from reader_jax.text.tokens import GAPS, INNER, Subwords, Tokens

_BLOCK = 20_000
"""The most characters that are tokenised at once."""


class Window(NamedTuple):
    tokens: Tokens
    sentences: np.ndarray
    """The number of each token's sentence in the document."""
    decided: int
    """A mention that starts at this token or later is left to the next window."""


class Rows(NamedTuple):
    """What the encoder reads, as arrays of [row, time]."""

    ids: Any
    cues: Any
    """A word's letter case and the gap before it, as one number. The marks and padding have 0."""
    texts: Any
    """The number of each token's text in its row, from 1. Padding has 0."""


def split_windows(text: str, subwords: Subwords, size: int, in_a_name: InAName) -> Iterator[Window]:
    """Windows of up to `size` tokens, of whole sentences where those fit. They cover the text.

    Each starts with the last sentences of the one before, about a third of it, as context.
    """
    parts: list[Tokens] = []
    numbers: list[np.ndarray] = []
    count = seen = 0
    for number, (start, end) in enumerate(split_sentences(text, in_a_name)):
        for block in _blocks(text, start, end):
            parts.append(subwords.encode(text, *block))
            numbers.append(np.full(len(parts[-1].ids), number))
            count += len(numbers[-1])
            while count > size:
                tokens, sentences = Tokens.join(parts), np.concatenate(numbers)
                stop, seen, again = _cuts(tokens, sentences, size, seen)
                yield Window(tokens.cut(0, stop), sentences[:stop], seen)
                parts, numbers = [tokens.cut(again)], [sentences[again:]]
                count, seen = count - again, seen - again
    if count > seen:
        yield Window(Tokens.join(parts), np.concatenate(numbers), count)


def _blocks(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > _BLOCK:
        stop = max(text.rfind(space, start + 1, start + _BLOCK) for space in " \n")
        stop = stop if stop > start else start + _BLOCK
        yield start, stop
        start = stop
    yield start, end


def _cuts(tokens: Tokens, sentences: np.ndarray, size: int, seen: int) -> tuple[int, int, int]:
    """Where the window stops, up to where it decides, and where the next one starts."""
    edges = np.flatnonzero(np.diff(sentences[: size + 1])) + 1
    words = np.flatnonzero(tokens.cases[: size + 1] != INNER)

    def last(places: np.ndarray, after: int, most: int) -> int:
        within = places[(places > after) & (places <= most)]
        return int(within[-1]) if len(within) else 0

    if stop := last(edges, max(seen, size // 2), size):
        decided = stop
    else:  # A name may stand across the cut, so the next window takes the last few tokens.
        stop = last(words, size - size // 16, size) or size
        decided = stop - size // 8
    ideal = decided - size // 4
    return (
        stop,
        decided,
        last(edges, decided - size // 2, ideal) or last(words, ideal - 8, ideal) or ideal,
    )


def pack(rows: Sequence[Sequence[Tokens]], count: int, size: int, subwords: Subwords) -> Rows:
    """`count` rows of `size` tokens. Each text stands between BERT's two marks."""
    ids = np.full((count, size), subwords.pad, np.int32)
    cues, texts = np.zeros((2, count, size), np.int32)
    for row, own in enumerate(rows):
        for number, (tokens, start) in enumerate(zip(own, places(own), strict=True), 1):
            end = start + len(tokens.ids)
            ids[row, start - 1], ids[row, end] = subwords.first, subwords.last
            ids[row, start:end] = tokens.ids
            cues[row, start:end] = 1 + tokens.cases * GAPS + tokens.gaps
            texts[row, start - 1 : end + 1] = number
    return Rows(ids, cues, texts)


def places(row: Sequence[Tokens]) -> list[int]:
    """Where each text's first token stands in its row."""
    return np.cumsum([1, *(len(tokens.ids) + 2 for tokens in row[:-1])])[: len(row)].tolist()
