"""From one encoded row of windows to their mentions, references, links and facts."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from factlink_core.kb.store import KnowledgeBase
from reader_jax.checkpoint import Relation
from reader_jax.linking.candidates import Candidate, CandidateFinder, evidence
from reader_jax.linking.entities import Mention
from reader_jax.linking.likeness import likenesses
from reader_jax.model import Meanings, Read
from reader_jax.network import Network
from reader_jax.reading import Reading, Statement
from reader_jax.text.mentions import KINDS, PLACE, REFERENCE, VALUES, fits_tail
from reader_jax.text.tokens import Subwords
from reader_jax.text.windows import Rows, Window, places


class Piece(NamedTuple):
    reading: Reading
    window: Window
    begun: int
    """How many sentences no earlier window has reached."""


class _Placed(NamedTuple):
    """A window's mentions among those of its row: the old from `first`, the new from `fresh`."""

    reading: Reading
    window: Window
    offset: int
    first: int
    fresh: int
    stop: int


class RowReader:
    def __init__(
        self, network: Network, subwords: Subwords, relations: Sequence[Relation], kb: KnowledgeBase
    ) -> None:
        """It remembers look-ups, so it serves only until the KB is updated."""
        self._network, self._subwords, self._relations = network, subwords, relations
        self._finder, kinds = CandidateFinder(kb), range(len(KINDS))
        self._fits = np.array([[fits_tail(r.tail_type, kind) for r in relations] for kind in kinds])

    def read(
        self, pieces: Sequence[Piece], row: Rows, states: Any, tags: Any, lowest: float
    ) -> None:
        """Adds the row's mentions to their documents, and its facts down to the score `lowest`."""
        windows, tags = [piece.window for piece in pieces], np.asarray(tags)
        mentions, spans, placed = list[Mention](), list[tuple[int, int]](), list[_Placed]()
        for piece, window, offset in zip(
            pieces, windows, places([w.tokens for w in windows]), strict=True
        ):
            old, new = piece.reading.find(window, tags[offset : offset + len(window.sentences)])
            if new:
                edges = itertools.accumulate([len(mentions), len(old), len(new)])
                placed.append(_Placed(piece.reading, window, offset, *edges))
                mentions += old + new
                spans += [
                    (offset + a, offset + b)
                    for a, b in (window.tokens.locate(*m.span) for m in old + new)
                ]
        if not mentions:
            return
        kinds = np.array([mention.kind for mention in mentions])
        pairs = np.concatenate([_pairs(own, mentions, kinds) for own in placed])
        read = self._network.read(row, states, np.array(spans, np.int32), pairs)
        votes = self._votes(placed, mentions, spans, read)
        same = np.zeros((len(mentions),) * 2)
        same[pairs[:, 0], pairs[:, 1]] = read.same
        for own in placed:
            numbers = [n for n in range(own.first, own.stop) if kinds[n] not in VALUES]
            for count, n in enumerate(numbers):
                if n >= own.fresh:
                    earlier = [(mentions[other], same[n, other]) for other in numbers[:count]]
                    vote = votes.get(n, ((), np.zeros(0)))
                    own.reading.entities.add(
                        mentions[n], earlier, (read.seeks[n], read.offers[n]), vote
                    )
        chances = expit(read.relations) * self._fits[kinds[pairs[:, 1]]]
        readings = [own.reading for own in placed for _ in range(own.first, own.stop)]
        for pair, relation in np.argwhere(chances >= lowest).tolist():
            (head, tail, _), chance = pairs[pair], float(chances[pair, relation])
            readings[head].statements.append(
                Statement(mentions[head], self._relations[relation], mentions[tail], chance)
            )

    def _votes(
        self,
        placed: Sequence[_Placed],
        mentions: Sequence[Mention],
        spans: Sequence[tuple[int, int]],
        read: Read,
    ) -> dict[int, tuple[Sequence[Candidate], np.ndarray]]:
        """For each new name that has candidates: those, and their logits against "none"."""
        asked, inputs = {}, []
        for own in placed:
            for n in range(own.fresh, own.stop):
                find = self._finder.find_place if mentions[n].kind == PLACE else self._finder.find
                if mentions[n].kind < REFERENCE and (found := find(mentions[n].words)):
                    asked[n], span = found, (spans[n][0] - own.offset, spans[n][1] - own.offset)
                    inputs.append(evidence(found, own.window.tokens.ids, span, self._subwords))
        if not asked:
            return {}
        counts = list(map(len, asked.values()))
        owners = np.repeat(list(asked), counts)
        about = Meanings(read.about.words[owners], read.about.sense[owners])
        descriptions, features = map(np.concatenate, zip(*inputs, strict=True))
        logits = self._network.link(about, descriptions, features) - read.unlinked[owners]
        apart = np.split(logits + self._finder.log_odds, np.cumsum(counts)[:-1])
        return {n: (asked[n], own) for n, own in zip(asked, apart, strict=True)}


def _pairs(own: _Placed, mentions: Sequence[Mention], kinds: np.ndarray) -> np.ndarray:
    """Head, tail and likeness of each pair with a new mention. A value is no head."""
    numbers = np.arange(own.first, own.stop)
    is_new, is_head = numbers >= own.fresh, ~np.isin(kinds[numbers], VALUES)
    heads, tails = np.nonzero(
        (is_new[:, None] | is_new) & is_head[:, None] & (numbers[:, None] != numbers)
    )
    alike = likenesses([mention.words for mention in mentions[own.first : own.stop]])
    return np.column_stack([numbers[heads], numbers[tails], alike[heads, tails]]).astype(np.int32)
