"""Running a trained reader: a stream of documents in, the same with mentions and facts out."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from factlink_core.corpus.documents import Document
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.nn import profiling
from factlink_core.nn.batching import chunked
from reader_jax.checkpoint import Relation, TrainedReader
from reader_jax.linking.candidates import Candidate, CandidateFinder, evidence
from reader_jax.linking.entities import Mention
from reader_jax.linking.likeness import likenesses
from reader_jax.model import Meanings, Read
from reader_jax.network import ROWS, Network
from reader_jax.reading import Reading, Statement
from reader_jax.text.mentions import KINDS, REFERENCE, VALUES, fits_tail
from reader_jax.text.windows import Rows, Window, places, split_windows

LOWEST_SCORE = 0.02
_READ_AHEAD = 8 * ROWS
"""How many rows' worth of tokens are packed together."""


class _Piece(NamedTuple):
    """A window of a document or, with none, the end of that document."""

    reading: Reading
    window: Window | None = None


class _Placed(NamedTuple):
    """A window's mentions among those of its row: the old from `first`, the new from `fresh`."""

    reading: Reading
    window: Window
    offset: int
    first: int
    fresh: int
    stop: int


def load_reader(checkpoint: Path, kb: KnowledgeBase, new_relations: bool) -> "ReaderExtractor":
    return ReaderExtractor(TrainedReader.load(checkpoint), kb, new_relations)


class ReaderExtractor:
    """A trained reader on one knowledge base."""

    def __init__(
        self, trained: TrainedReader, kb: KnowledgeBase, new_relations: bool = False
    ) -> None:
        self._trained, self._kb, self.threshold = trained, kb, trained.threshold
        own = {id_: Entry(id_, r.name, r.description) for id_, r in trained.relations.items()}
        self.relations = {
            id_: r for id_, r in (kb.relations or own).items() if new_relations or id_ in own
        }
        read = [
            trained.relations.get(r.id, Relation(r.id, r.name, r.description))
            for r in self.relations.values()
        ]
        self._named = [r._replace(name=self.relations[r.id].name) for r in read]
        self._fits = np.array(
            [[fits_tail(r.tail_type, kind) for r in read] for kind in range(len(KINDS))]
        )
        self.network, self._finder, self._revision = Network(trained, read), CandidateFinder(kb), -1

    def warm_up(self) -> None:
        self.network.warm_up()

    def extract(
        self,
        documents: Iterable[Document],
        min_score: float,
        *,
        new_entities: bool = False,
        workers: int = 0,
        on_read: Callable[[], object] = lambda: None,
    ) -> Iterator[Document]:
        """The reader starts no workers: its look-ups run while the device encodes the next rows."""
        for reading in self.read(documents, min_score, on_read):
            yield reading.finish(min_score, new_entities)

    def read(
        self,
        documents: Iterable[Document],
        min_score: float,
        on_read: Callable[[], object] = lambda: None,
    ) -> Iterator[Reading]:
        """Each document once all its windows are read."""
        size = self._trained.config.window
        pieces = profiling.timed("tokens", self._pieces(documents, on_read))
        for chunk in chunked(pieces, _READ_AHEAD * size, _weigh):
            rows = _rows_of([piece for piece in chunk if piece.window], size)
            tokens = [[piece.window.tokens for piece in row if piece.window] for row in rows]
            if rows:
                profiling.trace_once(lambda first=tokens[:ROWS]: self.network.encode(first))  # type: ignore[misc]
            batches = map(self.network.encode, chunked(tokens, ROWS))
            ahead = (now for now, _ in itertools.pairwise(itertools.chain(batches, [[]])))
            for row, encoded in zip(rows, itertools.chain.from_iterable(ahead), strict=True):
                with self._kb.snapshot() as revision, profiling.stage("mentions and links"):
                    if revision != self._revision:
                        self._revision, self._finder = revision, CandidateFinder(self._kb)
                    self._read_row(row, *encoded, max(LOWEST_SCORE, min_score / 2))
            yield from (piece.reading for piece in chunk if not piece.window)

    def _pieces(
        self, documents: Iterable[Document], on_read: Callable[[], object]
    ) -> Iterator[_Piece]:
        subwords, size = self._trained.subwords, self._trained.config.window - 2
        for document in documents:
            reading = Reading(document, self._kb)
            for window in split_windows(
                reading.text, subwords, size, self._kb.stands_across, on_read
            ):
                yield _Piece(reading, window)
            yield _Piece(reading)

    def _read_row(
        self, pieces: Sequence[_Piece], row: Rows, states: Any, tags: Any, lowest: float
    ) -> None:
        windows, tags = [piece.window for piece in pieces if piece.window], np.asarray(tags)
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
        read = self.network.read(row, states, np.array(spans, np.int32), pairs)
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
                Statement(mentions[head], self._named[relation], mentions[tail], chance)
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
                if mentions[n].kind < REFERENCE and (found := self._finder.find(mentions[n].words)):
                    asked[n], span = found, (spans[n][0] - own.offset, spans[n][1] - own.offset)
                    inputs.append(
                        evidence(found, own.window.tokens.ids, span, self._trained.subwords)
                    )
        if not asked:
            return {}
        counts = list(map(len, asked.values()))
        owners = np.repeat(list(asked), counts)
        about = Meanings(read.about.words[owners], read.about.sense[owners])
        logits = (
            self.network.link(about, *map(np.concatenate, zip(*inputs, strict=True)))
            - read.unlinked[owners]
        )
        return dict(
            zip(
                asked,
                zip(asked.values(), np.split(logits, np.cumsum(counts)[:-1]), strict=True),
                strict=True,
            )
        )


def _weigh(piece: _Piece) -> int:
    return len(piece.window.sentences) if piece.window else 2


def _rows_of(pieces: Sequence[_Piece], size: int) -> list[list[_Piece]]:
    """Each goes in the first row that has room, and that follows its document's earlier windows."""
    rows, room, after = list[list[_Piece]](), list[int](), dict[Reading, int]()
    for piece in pieces:
        length, start = _weigh(piece) + 2, after.get(piece.reading, 0)
        row = next((n for n in range(start, len(rows)) if room[n] >= length), len(rows))
        if row == len(rows):
            rows.append([])
            room.append(size)
        rows[row].append(piece)
        room[row], after[piece.reading] = room[row] - length, row + 1
    return rows


def _pairs(own: _Placed, mentions: Sequence[Mention], kinds: np.ndarray) -> np.ndarray:
    """Head, tail and likeness of each pair with a new mention. A value is no head."""
    numbers = np.arange(own.first, own.stop)
    is_new, is_head = numbers >= own.fresh, ~np.isin(kinds[numbers], VALUES)
    heads, tails = np.nonzero(
        (is_new[:, None] | is_new) & is_head[:, None] & (numbers[:, None] != numbers)
    )
    alike = likenesses([mention.words for mention in mentions[own.first : own.stop]])
    return np.column_stack([numbers[heads], numbers[tails], alike[heads, tails]]).astype(np.int32)
