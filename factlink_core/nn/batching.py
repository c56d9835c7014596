"""Grouping examples so that little is padding and few shapes compile."""

from collections import defaultdict, deque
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


def overlapped(stream: Iterable[Iterator[None] | Item]) -> Iterator[Item]:
    """Runs the stream's jobs in turns, so that one has the host while others wait for a device.

    A job is a generator that pauses at each wait. Each starts one step after the one before it.
    Any other item is given once all the jobs before it have ended. A job's fault ends the stream
    at once, and the stream's own fault comes after all that stood before it.
    """
    waiting: deque[Iterator[None] | Item] = deque()
    running: list[Iterator[None]] = []

    def take_turns() -> Iterator[Item]:
        # The newest goes first, since it gives the device the most work.
        running[:] = [job for job in reversed(running) if next(job, True) is None][::-1]
        while waiting and not any(waiting[0] is job for job in running):
            if not isinstance(item := waiting.popleft(), Iterator):
                yield item

    items, fault = iter(stream), None
    while True:
        try:
            item = next(items)
        except Exception as error:
            fault = None if isinstance(error, StopIteration) else error
            break
        follows_a_job = bool(waiting) and isinstance(waiting[-1], Iterator)
        waiting.append(item)
        if isinstance(item, Iterator):
            running.append(item)
        elif follows_a_job:
            continue  # That job's first step runs while the stream makes the next job.
        yield from take_turns()
    while waiting:
        yield from take_turns()
    if fault:
        raise fault


def bucketed(buckets: Sequence[Hashable], size: int, rng: np.random.Generator) -> list[list[int]]:
    """Shuffled batches of indices, each from one bucket. Every index is in exactly one."""
    members = defaultdict(list)
    for index in rng.permutation(len(buckets)).tolist():
        members[buckets[index]].append(index)
    batches = [m[i : i + size] for m in members.values() for i in range(0, len(m), size)]
    return [batches[i] for i in rng.permutation(len(batches))]
