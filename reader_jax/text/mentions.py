"""Mentions from the tagger's scores, with the help of the names that a knowledge base has."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

KINDS = "person", "organization", "place", "name", "term", "reference", "date", "quantity"
PERSON, ORGANIZATION, PLACE, NAME, TERM, REFERENCE, DATE, QUANTITY = range(len(KINDS))
NAMES, VALUES = (PERSON, ORGANIZATION, PLACE, NAME), (DATE, QUANTITY)
OUTSIDE, BEGIN, INSIDE = range(3)
TAGS = 1 + 2 * len(KINDS)
"""Outside, then the beginning of each kind, then the inside of each."""

_KNOWN_NAME_BONUS = 3.5
"""In log-odds: how much less likely a span may be than the tagger's best, if the KB has it."""


class Tagged(NamedTuple):
    """A range of words."""

    start: int
    end: int
    kind: int
    is_quiet: bool = False
    """Whether only the KB has found it. Then it comes out only as the end of a fact."""


def decode(probabilities: np.ndarray, known: Iterable[tuple[int, int]] = ()) -> list[Tagged]:
    """The mentions in order, none overlapping, from an array of [word, tag].

    `known` are the ranges that are names of the KB. One takes the place of the tagger's spans where
    the tagger nearly chose it, and is a quiet term where the tagger chose nothing.
    """
    by_kind = probabilities[:, 1:].reshape(-1, 2, len(KINDS))
    edges = np.log(np.column_stack([probabilities[:, 0], by_kind.sum(axis=2)]) + 1e-9)
    tags, known = edges.argmax(axis=1), set(known)
    tagged, quiet = set(_ranges(tags)), []
    for start, end in sorted(known - tagged):
        if (tags[start:end] == OUTSIDE).all() and end - start == 1:
            quiet.append((start, end))
            continue
        if any(start <= a and b <= end for a, b in known & tagged) and _is_list(tags[start:end]):
            continue
        forced = [BEGIN] + [INSIDE] * (end - start - 1)
        if end < len(tags) and tags[end] == INSIDE:
            forced.append(int(edges[end, :INSIDE].argmax()))
        words = np.arange(start, start + len(forced))
        if (edges[words, tags[words]] - edges[words, forced]).sum() < _KNOWN_NAME_BONUS:
            tags[words] = forced
        elif (tags[start:end] == OUTSIDE).all():
            quiet.append((start, end))
    kinds = by_kind.sum(axis=1)
    found = [Tagged(a, b, int(kinds[a:b].sum(axis=0).argmax())) for a, b in _ranges(tags)]
    return with_others(found, [Tagged(start, end, TERM, True) for start, end in quiet])


def with_others(first: Sequence[Tagged], others: Iterable[Tagged]) -> list[Tagged]:
    """All of `first`, and those of the others that overlap nothing before them, in order."""
    taken, kept = set[int](), []
    for mention in (*first, *others):
        if taken.isdisjoint(words := range(mention.start, mention.end)):
            taken.update(words)
            kept.append(mention)
    return sorted(kept)


def _is_list(tags: np.ndarray) -> bool:
    """Whether these are several mentions with a word between, as in "Austin, Texas"."""
    return len(_ranges(tags)) > 1 and bool((tags == OUTSIDE).any())


def _ranges(tags: np.ndarray) -> list[tuple[int, int]]:
    """An inside tag after an outside one begins a mention."""
    ranges: list[tuple[int, int]] = []
    for word in np.flatnonzero(tags).tolist():
        if tags[word] == INSIDE and ranges and ranges[-1][1] == word:
            ranges[-1] = ranges[-1][0], word + 1
        else:
            ranges.append((word, word + 1))
    return ranges


def fits_tail(tail_type: str, kind: int) -> bool:
    """Whether a mention of this kind can be the tail of a relation with such tails."""
    return tail_type in ("", KINDS[kind] if kind in VALUES else "entity")
