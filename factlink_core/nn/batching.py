"""Grouping examples so that little is padding and few shapes compile."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from factlink_core.errors import FactlinkError

Item = TypeVar("Item")

MASKED = -1e9
"""The logit of padding. It is finite, so that an empty row gives no NaN."""


def round_up(size: int, sizes: Sequence[int]) -> int:
    """The first of the rising `sizes` that holds `size`. Past the last, they double."""
    return next(
        (s for s in sizes if s >= size), sizes[-1] << ((size - 1) // sizes[-1]).bit_length()
    )


def chunked(
    items: Iterable[Item], size: int, weigh: Callable[[Item], int] = lambda _: 1
) -> Iterator[list[Item]]:
    """Lists that end once they weigh `size`. What came before a fault in the stream is given."""
    chunk, weight = list[Item](), 0
    try:
        for item in items:
            chunk.append(item)
            if (weight := weight + weigh(item)) >= size:
                yield chunk
                chunk, weight = [], 0
    except FactlinkError:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


def bucketed(buckets: Sequence[Hashable], size: int, rng: np.random.Generator) -> list[list[int]]:
    """Shuffled batches of indices, each from one bucket. Every index is in exactly one."""
    members = defaultdict(list)
    for index in rng.permutation(len(buckets)).tolist():
        members[buckets[index]].append(index)
    batches = [m[i : i + size] for m in members.values() for i in range(0, len(m), size)]
    return [batches[i] for i in rng.permutation(len(batches))]
