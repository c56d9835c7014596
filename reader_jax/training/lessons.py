"""A line of a corpus as what it teaches: its mentions, its facts, and how far its labels go."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from factlink_core.corpus.documents import Document, Span, parse_documents, read_span
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.store import KnowledgeBase
from reader_jax.linking.entities import Mention
from reader_jax.text.mentions import KINDS, REFERENCE, TERM
from reader_jax.text.tokens import mend, written
from reader_jax.training import locating
from reader_jax.training.locating import ANY, Labelled

_REACH = 1200
"""The most characters between the ends of a fact. No window holds many more."""
Status = Literal["triples", "denied", "unsure"]
STATUSES: tuple[Status, ...] = "triples", "denied", "unsure"


class Claim(NamedTuple):
    """That one of these relations holds between one of these pairs of mentions, or not."""

    pairs: tuple[tuple[int, int], ...]
    relations: tuple[str, ...]
    """A `-` before an id swaps the ends."""
    status: Status
    probability: float | None = None
    """If it has one, that is the score to learn, at each of its pairs and relations."""


@dataclasses.dataclass(frozen=True, slots=True)
class Lesson:
    text: str
    mentions: Sequence[Labelled]
    claims: Sequence[Claim]
    annotated: Sequence[tuple[Span, tuple[str, ...]]]
    """Parts of the text in which every fact of some relations is labelled."""
    complete: bool
    marks_names: bool
    """Whether every name, date and number is among the mentions."""
    aligned: bool = False

    @property
    def marks_all(self) -> bool:
        """Whether references and terms are, too."""
        return self.marks_names and any(m.kind in (TERM, REFERENCE) for m in self.mentions)

    @property
    def stands_alone(self) -> bool:
        """Whether each reference has its name here, and so cannot be taken to look further back."""
        named = {mention.entity for mention in self.mentions if mention.kind != REFERENCE}
        return all(mention.entity in named for mention in self.mentions)


def parse_lesson(
    record: dict[str, Any], place: str, kb: KnowledgeBase | None, found: Sequence[Mention] = ()
) -> Lesson:
    """Ends with no span are looked for among the mentions, or else by their names.

    `found` are an earlier reader's mentions in the text, which fill in what the line leaves out.
    """
    listed = objects(record, "mentions", place)
    status_of = {
        s: _document(record | {"triples": record.get(s) or []}, place) for s in STATUSES[1:]
    }
    status_of["triples"] = document = _document(record, place)
    text = mend(document.text)
    marked = [_mention(item, len(text), place) for item in listed]
    triples = [triple for own in status_of.values() for triple in own.triples]
    for triple in triples:
        ends = zip(triple.ends, (ANY, locating.kind_of_tail(triple)), strict=True)
        marked += [Labelled(span, kind, id_) for (id_, span), kind in ends if span]
    if kb is not None and not listed:
        marked += locating.listed_names(text, kb, {id_ for t in triples for id_, _ in t.ends})
    marked, spanless = (
        locating.apart(marked),
        [t for t in triples if not (t.head_span and t.tail_span)],
    )
    marked = locating.apart([*locating.missing_ends(text, spanless, marked, kb, found), *marked])
    if found:
        marked = locating.with_found(text, marked, found, {triple.head for triple in triples})
    mentions, claims = _with_names(marked, text, kb), []
    for status, own in status_of.items():
        for triple, item in zip(own.triples, objects(record, status, place), strict=True):
            heads, tails = (_numbers(mentions, *end) for end in triple.ends)
            pairs = tuple(
                (head, tail)
                for head in heads
                for tail in tails
                if head != tail and gap(mentions[head], mentions[tail]) < _REACH
            )
            relations = triple.relation, *_strings(item, "or", place)
            claims.append(Claim(pairs, relations, status, _probability(item, place)))
    annotated = [
        (
            read_span(item, "span", len(text), place) or (0, len(text)),
            _strings(item, "relations", place),
        )
        for item in objects(record, "annotated", place)
    ]
    is_typed = has_typed_mentions(record, place)
    return Lesson(text, mentions, claims, annotated, document.complete, is_typed, document.aligned)


def has_typed_mentions(record: dict[str, Any], place: str) -> bool:
    """Such a line is taken to mark every name."""
    return any(item.get("type") for item in objects(record, "mentions", place))


def gap(one: Labelled, other: Labelled) -> int:
    """The characters between two mentions."""
    return max(one.span[0], other.span[0]) - min(one.span[1], other.span[1])


def _document(record: dict[str, Any], place: str) -> Document:
    return next(parse_documents([(place, record | {"mentions": None})], labelled=True))


def objects(record: dict[str, Any], key: str, place: str) -> list[dict[str, Any]]:
    if not isinstance(listed := record.get(key) or [], list):
        raise FactlinkError(f'{place}: "{key}" is not a list. Write it as [{{...}}].')
    return [files.fields(item, place, f'an item of "{key}"') for item in listed]


def _strings(record: dict[str, Any], key: str, place: str) -> tuple[str, ...]:
    listed = record.get(key) or []
    if not isinstance(listed, list) or not all(isinstance(item, str) for item in listed):
        raise FactlinkError(f'{place}: "{key}" is not a list of ids. Write it as ["P22", "P25"].')
    return tuple(listed)


def _probability(item: dict[str, Any], place: str) -> float | None:
    value = item.get("probability")
    if value is not None and not (type(value) in (int, float) and 0 <= value <= 1):
        raise FactlinkError(f'{place}: "probability" is {value!r}. Give a number from 0 to 1.')
    return value


def _mention(item: dict[str, Any], length: int, place: str) -> Labelled:
    if not (span := read_span(item, "span", length, place)):
        raise FactlinkError(f'{place}: a mention has no "span". Add it as [start, end].')
    kind = files.string_field(item, "type", place, required=False).lower()
    entity = files.string_field(item, "entity", place, required=False)
    return Labelled(span, KINDS.index(kind) if kind in KINDS else ANY, entity or None)


def _with_names(
    mentions: Sequence[Labelled], text: str, kb: KnowledgeBase | None
) -> list[Labelled]:
    """An entity of the KB is linked at its longest name, as in extraction."""
    names = [
        m
        for m in mentions
        if m.entity and m.kind < REFERENCE and m.entity in (() if kb is None else kb)
    ]
    longest = {
        m.entity: m for m in sorted(names, key=lambda m: (m.span[1] - m.span[0], -m.span[0]))
    }
    return [
        m._replace(name=written(text, *m.span)) if longest.get(m.entity) is m else m
        for m in mentions
    ]


def _numbers(mentions: Sequence[Labelled], entity: str, span: Span | None) -> list[int]:
    if not span:
        return [number for number, mention in enumerate(mentions) if mention.entity == entity]
    touched = [n for n, m in enumerate(mentions) if m.span[0] < span[1] and span[0] < m.span[1]]
    return [n for n in touched if mentions[n].entity == entity][:1] or touched[:1]


def relations_in(lesson: Lesson) -> Iterator[str]:
    return (id_.removeprefix("-") for claim in lesson.claims for id_ in claim.relations)
