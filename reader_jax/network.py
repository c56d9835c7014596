"""A trained reader's jitted steps, on arrays of few shapes."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from factlink_core.nn import profiling
from factlink_core.nn.batching import round_up
from reader_jax.checkpoint import Relation, TrainedReader
from reader_jax.linking.candidates import DESCRIPTION_TOKENS, FEATURES
from reader_jax.model import Meanings, Pairs, Read, Reader
from reader_jax.text.tokens import Tokens
from reader_jax.text.windows import Rows, pack

ROWS = 8
"""How many rows are encoded at once, if there are so many."""
_MENTIONS, _PAIRS, _CANDIDATES = (48, 256), (256, 1024), 64


class Network:
    def __init__(self, trained: TrainedReader, relations: Sequence[Relation]) -> None:
        self._trained, self._texts = trained, trained.texts_of(relations, whole=True)

        def step(name: str, method: Any) -> Any:
            apply = functools.partial(trained.model.apply, method=method)
            return profiling.jit(name, lambda params, *inputs: apply({"params": params}, *inputs))

        self._encode, self._read = step("encode", _encode), step("read", Reader.read)
        self._link = step("link", Reader.link)
        self._describe = step("describe_relations", Reader.describe_relations)
        if trained.params:
            self.use(trained.params)

    def use(self, params: Any) -> None:
        """Changes the weights, and keeps the compiled code."""
        self._params = jax.device_put(params)
        self._relations = self._describe(self._params, self._texts)

    def encode(self, rows: Sequence[Sequence[Tokens]]) -> list[tuple[Rows, jax.Array, jax.Array]]:
        """For each row: its arrays as a batch of one, its states, and its tags' probabilities."""
        if 1 < len(rows) < ROWS:
            return [encoded for row in rows for encoded in self.encode([row])]
        packed = pack(rows, len(rows), self._trained.config.window, self._trained.subwords)
        own = (Rows(*(column[n : n + 1] for column in packed)) for n in range(len(rows)))
        return list(zip(own, *self._encode(self._params, packed), strict=True))

    def read(self, row: Rows, states: jax.Array, spans: np.ndarray, pairs: np.ndarray) -> Read:
        """For one row, with no batch axis. A line of `pairs` is head, tail and likeness."""
        padded = _padded(spans, round_up(len(spans), _MENTIONS))[None]
        reads = []
        for start in range(0, max(1, len(pairs)), _PAIRS[-1]):
            some = pairs[start : start + _PAIRS[-1]]
            columns = Pairs(*_padded(some, round_up(len(some), _PAIRS)).T[:, None])
            reads.append(self._read(self._params, row, states, padded, columns, self._relations))
        relations, same = (
            np.concatenate([np.asarray(read[field])[0] for read in reads])[: len(pairs)]
            for field in range(2)
        )
        first = jax.tree.map(lambda leaf: np.asarray(leaf)[0], reads[0])
        return first._replace(relations=relations, same=same)

    def link(self, about: Meanings, descriptions: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """A logit for each line of these arrays."""
        logits = []
        for start in range(0, len(evidence), _CANDIDATES):
            inputs = [*about, descriptions, evidence]
            words, sense, *rest = (
                _padded(a[start : start + _CANDIDATES], _CANDIDATES) for a in inputs
            )
            logits.append(self._link(self._params, Meanings(words, sense), *rest))
        return np.concatenate(logits)[: len(evidence)]

    def warm_up(self) -> None:
        """Compiles for all but the rarest shapes."""
        self.encode([[]] * ROWS)
        [(row, states, _)] = self.encode([[]])
        for mentions in _MENTIONS:
            for pairs in _PAIRS:
                read = self.read(
                    row, states, *(np.zeros(s, np.int32) for s in ((mentions, 2), (pairs, 3)))
                )
        descriptions = np.zeros((1, DESCRIPTION_TOKENS), np.int32)
        self.link(read.about, descriptions, np.zeros((1, FEATURES), np.float32))


def _encode(reader: Reader, rows: Rows) -> tuple[list[jax.Array], list[jax.Array]]:
    states, tags = reader.encode(rows)
    return list(states[:, None]), list(jax.nn.softmax(tags))


def _padded(array: np.ndarray, size: int) -> np.ndarray:
    padded = np.zeros((size, *array.shape[1:]), array.dtype)
    padded[: len(array)] = array
    return padded
