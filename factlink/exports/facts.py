"""Facts apart from their documents, each with its evidence."""

import bisect
import dataclasses
import itertools
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote

from factlink_core.corpus.documents import Document, Span, Triple, Value
from factlink_core.corpus.literals import TERMS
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
    page: int | None = None

    @property
    def spans(self) -> str:
        """After the page, if there is one."""
        spans = " ".join(f"{start}-{end}" for start, end in (self.head_span, self.tail_span))
        return f"page {self.page}, {spans}" if self.page else spans

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self, dict_factory=_given)

    def __str__(self) -> str:
        return f"{self.document} ({self.spans}, {shown_score(self.score)}): {self.sentence}"


@dataclasses.dataclass(frozen=True, slots=True)
class Statement:
    head: str
    head_name: str
    relation: str
    relation_name: str
    tail: str
    tail_name: str
    evidence: tuple[Evidence, ...]
    tail_type: str | None = None
    tail_unit: str | None = None

    @property
    def score(self) -> float:
        return max(evidence.score for evidence in self.evidence)

    @property
    def value(self) -> Value | None:
        return Value(self.tail, self.tail_type, self.tail_unit) if self.tail_type else None

    @property
    def entities(self) -> dict[str, str]:
        """The names of the head and, unless it is a value, the tail, by id."""
        return {self.head: self.head_name} | ({} if self.value else {self.tail: self.tail_name})

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self, dict_factory=_given) | {"score": self.score}


def _given(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in fields if value is not None}


def shown_score(score: float) -> str:
    """Rounded down, so that a lowest score of what is shown keeps the fact."""
    return f"{math.floor(round(100 * score, 6)) / 100:.2f}"


def tail_node(fact: Statement | Triple) -> str:
    """The tail's id in a graph. That of a value is made of its type, its text and its unit."""
    if not (value := fact.value):
        return fact.tail
    return TERMS + ":".join(quote(part, safe="") for part in (value.type, *value[::2]) if part)


def tail_note(fact: Statement | Triple) -> str:
    """What is shown beside the tail's name: its id, or else its type and value."""
    if not (value := fact.value):
        return fact.tail
    parts = value.type, value.type != "text" and value.text, value.unit
    return " ".join(part for part in parts if part)


def best_pairs(document: Document, edges: Sequence[int] = ()) -> list[Triple]:
    """Of the triples that give one fact in the same sentences, the one with the highest score."""
    if len(document.keys) == len(document.triples):
        return list(document.triples)
    edges, best = edges or _edges(document), dict[object, Triple]()
    for triple in document.triples:
        place = frozenset(bisect.bisect(edges, span[0]) for _, span in triple.ends if span)
        rival = best.get((triple.key, place), triple)
        best[triple.key, place] = max(rival, triple, key=lambda one: one.score or 0)
    return list(best.values())


def statements(documents: Iterable[Document], *, every_pair: bool = False) -> Iterator[Statement]:
    """One for each fact in each sentence or, with `every_pair`, for each triple."""
    for document in documents:
        if not document.triples:
            continue
        text, edges = document.text, _edges(document)
        for t in document.triples if every_pair else best_pairs(document, edges):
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
                (Evidence(document.id, t.head_span, t.tail_span, t.score, sentence, t.page),),
                *(t.tail_type, t.tail_unit),
            )


def merged(single: Iterable[Statement]) -> Iterator[Statement]:
    """Each distinct fact once, by its ids, with all its evidence. They are sorted on disk."""
    with scratch.temporary_database("Merging the facts") as database:
        database.execute("CREATE TABLE said (head, relation, tail, type, unit, rest)")
        rows = (
            (
                s.head,
                s.relation,
                s.tail,
                s.tail_type,
                s.tail_unit,
                json.dumps(dataclasses.asdict(s)),
            )
            for s in single
        )
        database.executemany("INSERT INTO said VALUES (?,?,?,?,?,?)", rows)
        ordered = database.execute("SELECT * FROM said ORDER BY 1, 2, 3, 4, 5, rowid")
        for _, group in itertools.groupby(ordered, lambda row: row[:-1]):
            own = [json.loads(row[-1]) for row in group]
            evidence = tuple(
                Evidence(document, tuple(head), tuple(tail), *rest)
                for values in own
                for document, head, tail, *rest in map(dict.values, values["evidence"])
            )
            yield Statement(**own[0] | {"evidence": evidence})


def _edges(document: Document) -> list[int]:
    return [start for start, _ in split_sentences(document.readable)] + [len(document.text)]
