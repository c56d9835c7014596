"""A trained reader's jitted steps, on arrays of few shapes.

Each step returns at once, and the device works while the caller goes on.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np

from factlink_core.nn import profiling
from factlink_core.nn.batching import round_up
from reader_jax.checkpoint import Relation, TrainedReader
from reader_jax.linking.candidates import DESCRIPTION_TOKENS, FEATURES
from reader_jax.model import Meanings, Mentions, Pairs, Reader
from reader_jax.text.tokens import Tokens
from reader_jax.text.windows import Rows, pack

Item = TypeVar("Item")

_SHORT_ROW = 64
"""In tokens. A lone row that fits it is padded no further."""
_BLOCK = 128
"""In pairs."""
_CANDIDATES = 32, 256


class Encoded(NamedTuple):
    rows: Rows
    states: jax.Array
    tags: jax.Array
    """The probabilities, as [row, time, tag]."""


class Read(NamedTuple):
    """With a line for each pair in the first two arrays, and for each mention in the others."""

    relations: np.ndarray
    same: np.ndarray
    seeks: np.ndarray
    offers: np.ndarray
    about: Meanings
    unlinked: np.ndarray


def full_batch(window: int) -> int:
    """In rows. A CPU is fastest on what fits its caches, and an accelerator on much at once."""
    return (2048 if jax.default_backend() == "cpu" else 16_384) // window


def in_batches(rows: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    """The rows left over go first, so that the device is busy while the next texts are tokenised.

    On a CPU, rows of padding cost as much as others, so a few rows go one by one.
    """
    odd = len(rows) % size
    step = 1 if jax.default_backend() == "cpu" and odd < 0.7 * size else odd or 1
    yield from (rows[start : start + step] for start in range(0, odd, step))
    yield from (rows[start : start + size] for start in range(odd, len(rows), size))


class Network:
    def __init__(self, trained: TrainedReader, relations: Sequence[Relation]) -> None:
        self._trained, self._texts = trained, trained.texts_of(relations, whole=True)
        self.rows = full_batch(trained.config.window)

        def step(method: Callable[..., Any]) -> Any:
            apply = functools.partial(trained.model.apply, method=method)
            name = method.__name__.lstrip("_")
            return profiling.jit(name, lambda params, *inputs: apply({"params": params}, *inputs))

        self._encode, self._link = step(_encode), step(Reader.link)
        self._read_mentions, self._relate = step(Reader.read_mentions), step(Reader.relate)
        self._describe = step(Reader.describe_relations)
        if trained.params:
            self.use(trained.params)

    def use(self, params: Any) -> None:
        """Changes the weights, and keeps the compiled code."""
        self._params = jax.device_put(params)
        self._relations = self._describe(self._params, self._texts)

    def encode(self, rows: Sequence[Sequence[Tokens]]) -> Encoded:
        count, size = round_up(len(rows), (1, self.rows)), self._trained.config.window
        if count == 1 and sum(len(text.ids) + 2 for text in rows[0]) <= _SHORT_ROW:
            size = min(size, _SHORT_ROW)
        packed = pack(rows, count, size, self._trained.subwords)
        return Encoded(packed, *self._encode(self._params, packed))

    def read(self, encoded: Encoded, mentions: np.ndarray, pairs: np.ndarray) -> Callable[[], Read]:
        """Gives a function that waits for the result.

        A line of `mentions` is row, start and end. One of `pairs` is the numbers of two such lines,
        and their likeness. Both are in the order of the rows.
        """
        (count, size), rows = encoded.rows.ids.shape, mentions[:, 0]
        slots = _ranks(rows)
        spans = np.zeros((count, round_up(int(slots.max()) + 1, [3 * size // 8]), 2), np.int32)
        spans[rows, slots] = mentions[:, 1:]
        seen: Mentions = self._read_mentions(
            self._params, encoded.rows, encoded.states, spans, self._relations
        )
        lines = np.column_stack([slots[pairs[:, 0]], slots[pairs[:, 1]], pairs[:, 2]])
        places, calls = _in_blocks(rows[pairs[:, 0]], lines, max(1, count * size // _BLOCK))
        related = [self._relate(self._params, seen, own, self._relations) for own in calls]
        by_mention = seen.as_head.sense, seen.as_tail.sense, seen.about, seen.unlinked

        def result() -> Read:
            relations, same = (np.concatenate(parts) for parts in zip(*related, strict=True))
            own = jax.tree.map(lambda leaf: np.asarray(leaf)[rows, slots], by_mention)
            return Read(relations[places], same[places], *own)

        return result

    def link(
        self, about: Meanings, descriptions: np.ndarray, evidence: np.ndarray
    ) -> Callable[[], np.ndarray]:
        """Gives a function that waits for the logit of each line of these arrays."""
        logits, most = [], _CANDIDATES[-1]
        size = round_up(min(len(evidence), most), _CANDIDATES)
        for start in range(0, len(evidence), most):
            inputs = [*about, descriptions, evidence]
            words, sense, *rest = (_padded(a[start : start + most], size) for a in inputs)
            logits.append(self._link(self._params, Meanings(words, sense), *rest))
        return lambda: np.concatenate(logits)[: len(evidence)]

    def warm_up(self) -> None:
        """Compiles for all but the rarest shapes."""
        whole = Tokens._make(np.zeros((5, self._trained.config.window - 2), np.int32))
        one = np.zeros((1, 3), np.int32)
        for rows in ([[whole.cut(0, 1)]], [[whole]], [[whole]] * self.rows):
            about = self.read(self.encode(rows), one, one)().about
        for size in _CANDIDATES:
            descriptions = np.zeros((size, DESCRIPTION_TOKENS), np.int32)
            self.link(about, descriptions, np.zeros((size, FEATURES), np.float32))()


def _encode(reader: Reader, rows: Rows) -> tuple[jax.Array, jax.Array]:
    states, tags = reader.encode(rows)
    return states, jax.nn.softmax(tags)


def _ranks(rows: np.ndarray) -> np.ndarray:
    """Each item's place among those of its row."""
    return np.arange(len(rows)) - rows.searchsorted(rows)


def _in_blocks(
    rows: np.ndarray, pairs: np.ndarray, at_once: int
) -> tuple[tuple[np.ndarray, np.ndarray], list[Pairs]]:
    """Each pair's block and its place in it, and the blocks in groups of `at_once`."""
    places = _ranks(rows) % _BLOCK
    blocks = np.cumsum(places == 0) - 1
    calls = int(blocks.max(initial=0)) // at_once + 1
    table = np.zeros((3, calls * at_once, _BLOCK), np.int32)
    owners = np.zeros(calls * at_once, np.int32)
    table[:, blocks, places], owners[blocks] = pairs.T, rows
    columns = (np.split(column, calls) for column in (*table, owners))
    return (blocks, places), list(map(Pairs, *columns))


def _padded(array: np.ndarray, size: int) -> np.ndarray:
    padded = np.zeros((size, *array.shape[1:]), array.dtype)
    padded[: len(array)] = array
    return padded
