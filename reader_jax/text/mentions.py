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
    logs = np.log(np.column_stack([probabilities[:, 0], by_kind.sum(axis=2)]) + 1e-9)
    edges, tags, known = logs.tolist(), logs.argmax(axis=1).tolist(), set(known)
    tagged, quiet = set(_ranges(tags)), []
    agreed = known & tagged
    for start, end in sorted(known - tagged):
        is_outside = not any(own := tags[start:end])
        if is_outside and end - start == 1:
            quiet.append((start, end))
            continue
        if any(start <= a and b <= end for a, b in agreed) and _is_list(own):
            continue
        forced = [BEGIN] + [INSIDE] * (end - start - 1)
        if end < len(tags) and tags[end] == INSIDE:
            forced.append(max((OUTSIDE, BEGIN), key=edges[end].__getitem__))
        cost = sum(edges[n][tags[n]] - edges[n][tag] for n, tag in enumerate(forced, start))
        if cost < _KNOWN_NAME_BONUS:
            tags[start : start + len(forced)] = forced
        elif is_outside:
            quiet.append((start, end))
    ranges, totals = _ranges(tags), np.zeros((len(tags) + 1, len(KINDS)))
    by_kind.sum(axis=1).cumsum(axis=0, out=totals[1:])
    kinds = (totals[[b for _, b in ranges]] - totals[[a for a, _ in ranges]]).argmax(axis=1)
    found = [Tagged(a, b, kind) for (a, b), kind in zip(ranges, kinds.tolist(), strict=True)]
    return with_others(found, [Tagged(start, end, TERM, True) for start, end in quiet])


def with_others(first: Sequence[Tagged], others: Iterable[Tagged]) -> list[Tagged]:
    """All of `first`, and those of the others that overlap nothing before them, in order."""
    taken, kept = set[int](), []
    for mention in (*first, *others):
        if taken.isdisjoint(words := range(mention.start, mention.end)):
            taken.update(words)
            kept.append(mention)
    return sorted(kept)


def _is_list(tags: Sequence[int]) -> bool:
    """Whether these are several mentions with a word between, as in "Austin, Texas"."""
    return len(_ranges(tags)) > 1 and OUTSIDE in tags


def _ranges(tags: Sequence[int]) -> list[tuple[int, int]]:
    """An inside tag after an outside one begins a mention."""
    ranges: list[tuple[int, int]] = []
    for word, tag in enumerate(tags):
        if tag == INSIDE and ranges and ranges[-1][1] == word:
            ranges[-1] = ranges[-1][0], word + 1
        elif tag != OUTSIDE:
            ranges.append((word, word + 1))
    return ranges


def fits_tail(tail_type: str, kind: int) -> bool:
    """Whether a mention of this kind can be the tail of a relation with such tails."""
    return tail_type in ("", KINDS[kind] if kind in VALUES else "entity")
