"""The corpus format: documents and their triples, a line a document."""

import bisect
import dataclasses
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from factlink_core.errors import FactlinkError
from factlink_core.io import files

Span = tuple[int, int]
"""Start and end in Unicode code points, end excluded."""
Fact = tuple[str, str, str]
"""The ids of head, relation and tail."""
VALUE_TYPES = "date", "quantity", "text"
NEW = "new:"
"""How the id of an entity that no knowledge base lists begins."""
_FLAGS = "complete", "aligned"


class Value(NamedTuple):
    """A tail that is no entity."""

    text: str
    type: str
    unit: str | None = None


Key = tuple[str, str, str | Value]
"""What makes a fact distinct. The year 1961 is not the entity `1961`, and 5 km are not 5 miles."""


@dataclasses.dataclass(frozen=True, slots=True)
class Triple:
    """A fact and its place in a text. Extracted triples have every field."""

    head: str
    relation: str
    tail: str
    head_span: Span | None = None
    tail_span: Span | None = None
    score: float | None = None
    head_name: str | None = None
    relation_name: str | None = None
    tail_name: str | None = None
    tail_type: str | None = None
    """For a value: "date", "quantity", or "text" if it has no sure value. None for an entity."""
    tail_unit: str | None = None
    page: int | None = None
    """In a PDF: that of the earlier of its two mentions, from 1."""

    @property
    def fact(self) -> Fact:
        return self.head, self.relation, self.tail

    @property
    def value(self) -> Value | None:
        return Value(self.tail, self.tail_type, self.tail_unit) if self.tail_type else None

    @property
    def key(self) -> Key:
        return self.head, self.relation, self.value or self.tail

    @property
    def ends(self) -> tuple[tuple[str, Span | None], tuple[str, Span | None]]:
        """The head and the tail, each with its span."""
        return (self.head, self.head_span), (self.tail, self.tail_span)

    @property
    def entity_ends(self) -> tuple[tuple[str, Span | None], ...]:
        """Those that are no value."""
        return self.ends[:1] if self.tail_type else self.ends

    def to_dict(self) -> dict[str, Any]:
        values = ((key, getattr(self, key)) for key in self.__slots__)
        return {k: list(v) if isinstance(v, tuple) else v for k, v in values if v is not None}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """For what `to_dict` gave."""
        spans: Any = {key: tuple(value) for key, value in values.items() if key.endswith("_span")}
        return cls(**values | spans)


@dataclasses.dataclass(frozen=True, slots=True)
class Document:
    """A text and its triples. `place` is the `file:line` that it was read from, for messages."""

    id: str | int
    text: str
    triples: tuple[Triple, ...] = ()
    mentions: tuple[tuple[str, Span], ...] = ()
    """Where entities are named, with a fact or not."""
    complete: bool = False
    """Whether every fact of the corpus's relations is labelled: between the mentions, if any."""
    aligned: bool = False
    """Whether the triples were matched to the text automatically, so that it may not state them."""
    place: str = dataclasses.field(default="", compare=False, repr=False)
    unmarked: str = dataclasses.field(default="", compare=False, repr=False)
    """The text with spaces in place of its markup, if it has any."""
    names: tuple[Span, ...] | None = dataclasses.field(default=None, compare=False, repr=False)
    """Where a tagger has found names, in order. They take the place of the mention finder's."""
    pages: tuple[int, ...] = dataclasses.field(default=(), compare=False, repr=False)
    """In a PDF: the offset at which each page starts."""
    draw: ClassVar[Callable[["Document"], str | None]] = lambda _: None
    """Its HTML for a notebook. `factlink`, which has the drawing, sets it."""

    @property
    def readable(self) -> str:
        """What a model reads. Offsets in it are those in `text`."""
        return self.unmarked or self.text

    @property
    def facts(self) -> set[Fact]:
        return {triple.fact for triple in self.triples}

    @property
    def keys(self) -> set[Key]:
        return {triple.key for triple in self.triples}

    @property
    def entities(self) -> set[str]:
        return {entity for triple in self.triples for entity, _ in triple.entity_ends}

    @property
    def ends(self) -> list[tuple[str, Span | None]]:
        """Each entity of the triples and of the mentions, with its span."""
        return [*(end for triple in self.triples for end in triple.entity_ends), *self.mentions]

    @property
    def named(self) -> set[str]:
        return {entity for entity, _ in self.ends}

    def with_triples(
        self, triples: Iterable[Triple], mentions: Iterable[tuple[str, Span]] = ()
    ) -> "Document":
        """The same text with these, each on its page, and with no other label."""
        labels = tuple(map(self._paged, triples) if self.pages else triples), tuple(mentions)
        return Document(
            self.id, self.text, *labels, place=self.place, unmarked=self.unmarked, pages=self.pages
        )

    def _paged(self, triple: Triple) -> Triple:
        pages = (bisect.bisect(self.pages, span[0]) for _, span in triple.ends if span)
        return dataclasses.replace(triple, page=min(pages, default=None))

    def within(self, entities: Container[str]) -> "Document":
        """Without the labels that have a value, or an entity that is not among these."""
        triples = (t for t in self.triples if not t.value and t.head in entities)
        return dataclasses.replace(
            self,
            triples=tuple(triple for triple in triples if triple.tail in entities),
            mentions=tuple(mention for mention in self.mentions if mention[0] in entities),
        )

    def to_dict(self) -> dict[str, Any]:
        """The document as a line of a corpus."""
        line: dict[str, Any] = {"id": self.id, "text": self.text}
        line["triples"] = [triple.to_dict() for triple in self.triples]
        if self.mentions:
            line["mentions"] = list(map(mention_to_dict, self.mentions))
        return line | {key: True for key in _FLAGS if getattr(self, key)}

    def _repr_html_(self) -> str | None:
        return Document.draw(self)


def mention_to_dict(mention: tuple[str, Span]) -> dict[str, Any]:
    return {"entity": mention[0], "span": list(mention[1])}


def is_known(id_: str, entities: Container[str]) -> bool:
    """A `new:` id says itself that the knowledge base lacks it, so it is no mistake."""
    return id_.startswith(NEW) or id_ in entities


def parse_documents(
    records: Iterable[tuple[str, dict[str, Any]]], *, labelled: bool, prefix: str = ""
) -> Iterator[Document]:
    """Their labels are read only if `labelled`. One with no id gets `prefix` and its number."""
    for number, (place, record) in enumerate(records, 1):
        text = read_text(record, place)
        labels = _labels(record, len(text), place) if labelled else {}
        yield Document(read_id(record, f"{prefix}{number}", place), text, place=place, **labels)


def read_corpus(path: Path) -> list[Document]:
    """The labelled documents of a file, of which there is at least one."""
    documents = list(parse_documents(files.read_records(path), labelled=True))
    if not documents:
        raise FactlinkError(f"{files.label(path)}: there is no document in it. Add some.")
    return documents


def unknown_ids(
    document: Document, entities: Container[str], relations: Collection[str]
) -> Iterator[str]:
    """A message for each id that is not known. With no `relations`, any relation is accepted."""
    unknown = [("entity", e, "entities") for e, _ in document.ends if not is_known(e, entities)]
    used = (triple.relation for triple in document.triples)
    unknown += [("relation", r, "relations") for r in used if relations and r not in relations]
    for kind, id_, part in dict.fromkeys(unknown):
        yield (
            f'{document.place}: {kind} "{id_}" is not in the knowledge base. '
            f"Add it to {part}.jsonl, or fix the line."
        )


def require_known(
    documents: Iterable[Document], entities: Container[str], relations: Collection[str]
) -> None:
    for document in documents:
        for message in unknown_ids(document, entities, relations):
            raise FactlinkError(message)


def write_corpus(path: Path, documents: Iterable[Document]) -> None:
    files.write_records(path, (document.to_dict() for document in documents))


def _labels(record: dict[str, Any], length: int, place: str) -> dict[str, Any]:
    flags = {key: record.get(key) or False for key in _FLAGS}
    for key, value in flags.items():
        if value not in (True, False):
            raise FactlinkError(f'{place}: "{key}" is {value!r:.40}. Write true or false.')
    mentions = tuple(_mentions(record, length, place))
    return {"triples": _triples(record, length, place), "mentions": mentions} | flags


def _mentions(record: dict[str, Any], length: int, place: str) -> Iterator[tuple[str, Span]]:
    """Those of entities. One whose entity is null stands for an entity of its own."""
    if not isinstance(listed := record.get("mentions") or [], list):
        raise FactlinkError(f'{place}: "mentions" is not a list. Write it as [{{...}}].')
    for mention in (files.fields(item, place, "a mention") for item in listed):
        if not (span := read_span(mention, "span", length, place)):
            raise FactlinkError(f'{place}: a mention has no "span". Add it as [start, end].')
        if str(mention.get("type")).lower() in VALUE_TYPES:
            continue
        is_open = mention.get("entity", "") is None
        yield f"{NEW}{span[0]}" if is_open else files.string_field(mention, "entity", place), span


def _triples(record: dict[str, Any], length: int, place: str) -> tuple[Triple, ...]:
    if not isinstance(record.get("triples"), list):
        raise FactlinkError(
            f'{place}: "triples" is missing or not a list. For a text with no fact, write [].'
        )
    return tuple(
        Triple(
            head=files.string_field(triple, "head", place),
            relation=files.string_field(triple, "relation", place),
            tail=files.string_field(triple, "tail", place),
            head_span=read_span(triple, "head_span", length, place),
            tail_span=read_span(triple, "tail_span", length, place),
            **read_value_keys(triple, place),
        )
        for triple in (files.fields(item, place, "a triple") for item in record["triples"])
    )


def read_value_keys(triple: dict[str, Any], place: str) -> dict[str, Any]:
    """A triple's `tail_type` and `tail_unit`, or nothing if its tail is an entity."""
    kind = files.string_field(triple, "tail_type", place, required=False).lower()
    if kind not in ("", "entity", *VALUE_TYPES):
        raise FactlinkError(
            f'{place}: "tail_type" is "{kind:.40}". Write one of {", ".join(VALUE_TYPES)}, or '
            "leave it out for an entity."
        )
    unit = files.string_field(triple, "tail_unit", place, required=False)
    return {"tail_type": kind, "tail_unit": unit or None} if kind in VALUE_TYPES else {}


def read_id(record: dict[str, Any], default: object, place: str) -> str | int:
    """The id as given, or else the default as text."""
    return record["id"] if files.string_field(record, "id", place, required=False) else str(default)


def read_text(record: dict[str, Any], place: str) -> str:
    if not isinstance(text := record.get("text"), str):
        raise FactlinkError(f'{place}: "text" is missing or not a string. Add the text.')
    return files.require_unicode(text, place)


def read_span(record: dict[str, Any], key: str, length: int, place: str) -> Span | None:
    match record.get(key):
        case None:
            return None
        case [int() | float() as start, int() | float() as end] if (
            0 <= start < end <= length and start % 1 == end % 1 == 0
        ):
            return int(start), int(end)
        case other:
            raise FactlinkError(
                f'{place}: "{key}" is {other!s:.40}, which does not fit a text of length {length}. '
                "Write two whole numbers [start, end], from 0, with the end excluded."
            )
