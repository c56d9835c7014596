"""Running a trained reader: a stream of documents in, the same with mentions and facts out."""

import copy
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

from factlink_core.corpus.documents import Document
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.nn import profiling
from factlink_core.nn.batching import chunked, overlapped
from reader_jax.checkpoint import Relation, TrainedReader
from reader_jax.findings import NEAR_ENOUGH, Findings
from reader_jax.network import Network, in_batches
from reader_jax.reading import Reading
from reader_jax.rows import Piece, RowReader
from reader_jax.text.windows import split_windows

_SECTION = 10_000
"""In mentions. A longer document gives up its facts a section at a time."""
_READ_AHEAD = 8
"""How many batches' worth of tokens are packed together."""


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
        self.network = Network(trained, read)

    def on(self, kb: KnowledgeBase | None) -> Self:
        """The same network and relations, with these entities if there are any."""
        other = copy.copy(self)
        other._kb = self._kb if kb is None else kb
        return other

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
        """The reader starts no workers, since its encoder keeps all cores busy."""
        begun: dict[Reading, Findings] = {}

        def findings(reading: Reading) -> Findings:
            return begun.pop(reading, None) or Findings(reading, self._kb, min_score, new_entities)

        def on_window(piece: Piece) -> None:
            for _ in range(piece.begun):
                on_read()
            if piece.reading.count_before(start := int(piece.window.tokens.starts[0])) >= _SECTION:
                begun[piece.reading] = findings(piece.reading)
                begun[piece.reading].take(start)

        for reading in self.read(documents, min_score, on_window):
            yield findings(reading).finish()

    def read(
        self,
        documents: Iterable[Document],
        min_score: float,
        on_window: Callable[[Piece], object] = lambda _: None,
    ) -> Iterator[Reading]:
        """Each document once all its windows are read."""
        reader = RowReader(self.network, self._trained.subwords, self._named, self._kb)
        size, lowest = self._trained.config.window, min_score * NEAR_ENOUGH

        def read_batch(rows: Sequence[Sequence[Piece]]) -> Iterator[None]:
            yield from reader.read(rows, lowest)
            for piece in itertools.chain(*rows):
                on_window(piece)

        def jobs() -> Iterator[Iterator[None] | list[Reading]]:
            items = profiling.timed("tokens", self._pieces(documents))
            for chunk in chunked(items, _READ_AHEAD * self.network.rows * size, _weigh):
                rows = _rows_of([item for item in chunk if isinstance(item, Piece)], size)
                yield from map(read_batch, in_batches(rows, self.network.rows))
                yield [item for item in chunk if isinstance(item, Reading)]

        return itertools.chain.from_iterable(overlapped(jobs()))

    def _pieces(self, documents: Iterable[Document]) -> Iterator[Piece | Reading]:
        """Each document's windows, and then the document itself, which marks their end."""
        subwords, size = self._trained.subwords, self._trained.config.window - 2
        for document in documents:
            reading, last = Reading(document, self._kb), -1
            for window in split_windows(reading.text, subwords, size, self._kb.stands_across):
                yield Piece(reading, window, int(window.sentences[-1]) - last)
                last = int(window.sentences[-1])
            yield reading


def _weigh(item: Piece | Reading) -> int:
    return len(item.window.sentences) if isinstance(item, Piece) else 2


def _rows_of(pieces: Sequence[Piece], size: int) -> list[list[Piece]]:
    """Each goes in the first row that has room, and that follows its document's earlier windows."""
    rows, room, after = list[list[Piece]](), list[int](), dict[Reading, int]()
    for piece in pieces:
        length, start = _weigh(piece) + 2, after.get(piece.reading, 0)
        row = next((n for n in range(start, len(rows)) if room[n] >= length), len(rows))
        if row == len(rows):
            rows.append([])
            room.append(size)
        rows[row].append(piece)
        room[row], after[piece.reading] = room[row] - length, row + 1
    return rows
