"""Grouping examples so that little is padding and few shapes compile."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

MASKED = -1e9
"""The logit of padding. It is finite, so that an empty row gives no NaN."""


def round_up(size: int, sizes: Sequence[int]) -> int:
    """The first of the rising `sizes` that holds `size`. Past the last, they double."""
    return next(
        (s for s in sizes if s >= size), sizes[-1] << ((size - 1) // sizes[-1]).bit_length()
    )


def bucketed(buckets: Sequence[Hashable], size: int, rng: np.random.Generator) -> list[list[int]]:
    """Shuffled batches of indices, each from one bucket. Every index is in exactly one."""
    members = defaultdict(list)
    for index in rng.permutation(len(buckets)).tolist():
        members[buckets[index]].append(index)
    batches = [m[i : i + size] for m in members.values() for i in range(0, len(m), size)]
    return [batches[i] for i in rng.permutation(len(batches))]
