"""From a batch of rows of windows to their mentions, references, links and facts."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from factlink_core.kb.store import KnowledgeBase
from factlink_core.nn import profiling
from reader_jax.checkpoint import Relation
from reader_jax.linking.candidates import CandidateFinder, evidence
from reader_jax.linking.entities import Mention, Vote
from reader_jax.linking.likeness import likenesses
from reader_jax.model import Meanings
from reader_jax.network import Network, Read
from reader_jax.reading import Reading, Statement
from reader_jax.text.mentions import KINDS, REFERENCE, TERM, VALUES, fits_tail
from reader_jax.text.tokens import Subwords
from reader_jax.text.windows import Window, places

LOWEST_SCORE = 0.02
_LOWEST_LOGIT = math.log(LOWEST_SCORE / (1 - LOWEST_SCORE))

Votes = dict[int, Vote]
"""By the number of their mention."""


class Piece(NamedTuple):
    reading: Reading
    window: Window
    begun: int
    """How many sentences no earlier window has reached."""


class _Placed(NamedTuple):
    """A window's mentions among those of its batch: the old from `first`, the new from `fresh`."""

    piece: Piece
    first: int
    fresh: int
    stop: int


class _Found(NamedTuple):
    windows: list[_Placed]
    mentions: list[Mention]
    spans: list[tuple[int, int]]
    """Each mention's tokens in its window."""


class RowReader:
    def __init__(
        self, network: Network, subwords: Subwords, relations: Sequence[Relation], kb: KnowledgeBase
    ) -> None:
        self._network, self._subwords, self._relations, self._kb = network, subwords, relations, kb
        self._fits = _fitting(tuple(relation.tail_type for relation in relations))

    def read(self, rows: Sequence[Sequence[Piece]], lowest: float) -> Iterator[None]:
        """Adds the rows' mentions to their documents, and their facts down to the score `lowest`.

        It pauses each time that it has given the device work. Of two batches, the earlier must
        stay a step ahead.
        """
        tokens = [[piece.window.tokens for piece in row] for row in rows]
        profiling.trace_once(lambda: self._network.encode(tokens))
        encoded = self._network.encode(tokens)
        yield
        tags = np.asarray(encoded.tags)
        with self._looking_up("mentions"):
            found, located = _find(rows, tags)
        if not found.mentions:
            yield from (None, None)  # So that it does not end before an earlier batch.
            return
        with profiling.stage("mentions"):
            pairs = np.concatenate([_pairs(own, found.mentions) for own in found.windows])
        reading = self._network.read(encoded, located, pairs)
        yield
        read = reading()
        with self._looking_up("candidates"):
            voting = self._vote(found, self._state(found, pairs, read, lowest), read)
        yield
        votes = voting()
        with profiling.stage("references"):
            _resolve(found, pairs, read, votes)

    @contextlib.contextmanager
    def _looking_up(self, stage: str) -> Iterator[None]:
        with self._kb.snapshot(), profiling.stage(stage):
            yield

    def _state(self, found: _Found, pairs: np.ndarray, read: Read, lowest: float) -> set[int]:
        """Adds the statements to their documents. Gives the mentions that have one at any score."""
        mentions = found.mentions
        readings = [own.piece.reading for own in found.windows for _ in range(own.first, own.stop)]
        possible = np.flatnonzero(read.relations >= _LOWEST_LOGIT)
        lines, columns = np.divmod(possible, len(self._relations))
        kinds = np.array([mention.kind for mention in mentions])[pairs[lines, 1]]
        chances = self._fits[kinds, columns] / (1 + np.exp(-read.relations[lines, columns]))
        kept = np.flatnonzero(chances >= max(lowest, LOWEST_SCORE))
        rows = (column[kept].tolist() for column in (pairs[lines], columns, chances))
        for (head, tail, _), n, chance in zip(*rows, strict=True):
            statement = Statement(mentions[head], self._relations[n], mentions[tail], chance)
            readings[head].statements.append(statement)
        return set(pairs[lines[chances > 0], :2].ravel().tolist())

    def _vote(self, found: _Found, stated: set[int], read: Read) -> Callable[[], Votes]:
        """For each new name. A quiet term needs a link only once it is in a statement."""
        finder, asked, descriptions, features = self._kb.remembered(CandidateFinder), {}, [], []
        for own in found.windows:
            ids = own.piece.window.tokens.ids.tolist()
            for n, mention in enumerate(found.mentions[own.first : own.stop], own.first):
                is_due = n in stated if mention.is_quiet else n >= own.fresh
                is_due &= mention.kind < REFERENCE
                if is_due and (candidates := finder.of_kind(mention.words, mention.kind)):
                    asked[n] = candidates
                    described, rows = evidence(candidates, ids, found.spans[n], self._subwords)
                    descriptions += described
                    features += rows
        if not asked:
            return dict
        counts = list(map(len, asked.values()))
        owners = np.repeat(list(asked), counts)
        about = Meanings(read.about.words[owners], read.about.sense[owners])
        linking = self._network.link(about, np.array(descriptions, "i4"), np.array(features, "f4"))

        def votes() -> Votes:
            logits = linking() - read.unlinked[owners] + finder.log_odds
            edges = itertools.pairwise(itertools.accumulate(counts, initial=0))
            return {n: (asked[n], logits[a:b]) for n, (a, b) in zip(asked, edges, strict=True)}

        return votes


@functools.lru_cache(8)
def _fitting(tail_types: tuple[str, ...]) -> np.ndarray:
    """As [kind, relation]: whether a mention of that kind can be the tail."""
    return np.array([[fits_tail(own, kind) for own in tail_types] for kind in range(len(KINDS))])


def _find(rows: Sequence[Sequence[Piece]], tags: np.ndarray) -> tuple[_Found, np.ndarray]:
    """The mentions, and each one's row and tokens in it."""
    found, located = _Found([], [], []), list[tuple[int, int, int]]()
    for number, row in enumerate(rows):
        for piece, offset in zip(row, places([piece.window.tokens for piece in row]), strict=True):
            own = tags[number, offset : offset + len(piece.window.sentences)]
            old, new = piece.reading.find(piece.window, own)
            if new:
                edges = itertools.accumulate([len(found.mentions), len(old), len(new)])
                spans = [piece.window.tokens.locate(*mention.span) for mention in old + new]
                found.windows.append(_Placed(piece, *edges))
                found.mentions.extend(old + new)
                found.spans.extend(spans)
                located += [(number, offset + start, offset + end) for start, end in spans]
    return found, np.array(located, np.int32)


def _pairs(own: _Placed, mentions: Sequence[Mention]) -> np.ndarray:
    """Head, tail and likeness of each pair with a new mention. A value is no head."""
    within, old = mentions[own.first : own.stop], own.fresh - own.first
    is_pair = ~np.eye(len(within), dtype=bool)
    is_pair[:old, :old] = is_pair[[mention.kind in VALUES for mention in within]] = False
    heads, tails = is_pair.nonzero()
    alike = likenesses([mention.words for mention in within])
    return np.array([heads + own.first, tails + own.first, alike[heads, tails]]).T


def _resolve(found: _Found, pairs: np.ndarray, read: Read, votes: Votes) -> None:
    """Gives each new mention its entity."""
    mentions, is_back = found.mentions, pairs[:, 1] < pairs[:, 0]
    edges = pairs[is_back, 0].searchsorted(np.arange(len(mentions) + 1)).tolist()
    tails, same = pairs[is_back, 1].tolist(), read.same[is_back].tolist()
    for own in found.windows:
        entities = own.piece.reading.entities
        for n, mention in enumerate(mentions[own.first : own.stop], own.first):
            vote = votes.get(n)
            if n < own.fresh:
                entities.count(mention, vote)
            elif mention.kind not in VALUES:
                lines = range(edges[n], edges[n + 1]) if mention.kind != TERM else ()
                before = ((mentions[tails[line]], same[line]) for line in lines)
                earlier = [(other, fit) for other, fit in before if other.kind not in VALUES]
                entities.add(mention, earlier, (read.seeks[n], read.offers[n]), vote)
