"""Facts apart from their documents, each with its evidence."""

import dataclasses
import itertools
import json
from collections.abc import Iterable, Iterator
from typing import Any

from factlink_core.corpus.documents import Document, Span
from factlink_core.errors import FactlinkError
from factlink_core.io import scratch
from factlink_core.text.sentences import around, split_sentences

_CONTEXT = 300
"""The most characters of a sentence that are quoted on each side of the two mentions."""


@dataclasses.dataclass(frozen=True, slots=True)
class Evidence:
    document: str | int
    head_span: Span
    tail_span: Span
    score: float
    sentence: str

    @property
    def spans(self) -> str:
        return " ".join(f"{start}-{end}" for start, end in (self.head_span, self.tail_span))

    def __str__(self) -> str:
        return f"{self.document} ({self.spans}, {self.score:.2f}): {self.sentence}"


@dataclasses.dataclass(frozen=True, slots=True)
class Statement:
    head: str
    head_name: str
    relation: str
    relation_name: str
    tail: str
    tail_name: str
    evidence: tuple[Evidence, ...]

    @property
    def score(self) -> float:
        return max(evidence.score for evidence in self.evidence)

    @property
    def entities(self) -> dict[str, str]:
        """The names of head and tail, by id."""
        return {self.head: self.head_name, self.tail: self.tail_name}

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"score": self.score}


def statements(documents: Iterable[Document]) -> Iterator[Statement]:
    """One for each triple."""
    for document in documents:
        if not document.triples:
            continue
        text = document.text
        edges = [start for start, _ in split_sentences(document.readable)] + [len(text)]
        for t in document.triples:
            if not t.head_span or not t.tail_span or t.score is None:
                raise FactlinkError(
                    f"document {document.id}: a triple lacks its spans or its score. "
                    "Give documents that come from extract."
                )
            places = t.head_span + t.tail_span
            start, end = around(edges, min(places), max(places), _CONTEXT)
            sentence = " ".join(text[start:end].split())
            yield Statement(
                *(t.head, t.head_name or "", t.relation, t.relation_name or ""),
                *(t.tail, t.tail_name or ""),
                evidence=(Evidence(document.id, t.head_span, t.tail_span, t.score, sentence),),
            )


def merged(single: Iterable[Statement]) -> Iterator[Statement]:
    """Each distinct fact once, by its ids, with all its evidence. They are sorted on disk."""
    with scratch.temporary_database("Merging the facts") as database:
        database.execute("CREATE TABLE said (head TEXT, relation TEXT, tail TEXT, rest TEXT)")
        rows = ((s.head, s.relation, s.tail, json.dumps(dataclasses.astuple(s))) for s in single)
        database.executemany("INSERT INTO said VALUES (?,?,?,?)", rows)
        ordered = database.execute("SELECT * FROM said ORDER BY head, relation, tail, rowid")
        for _, group in itertools.groupby(ordered, lambda row: row[:3]):
            own = [json.loads(row[3]) for row in group]
            evidence = tuple(
                Evidence(document, tuple(head), tuple(tail), *rest)
                for values in own
                for document, head, tail, *rest in values[-1]
            )
            yield dataclasses.replace(Statement(*own[0]), evidence=evidence)
