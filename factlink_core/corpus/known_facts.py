"""Facts that the user has already, from a table, JSON Lines or RDF, as a knowledge base's ids."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pyoxigraph import Literal, NamedNode, Quad

from factlink_core.corpus.documents import Key, Triple, Value, is_known, read_value_keys
from factlink_core.corpus.literals import UNIT, from_literal
from factlink_core.errors import FactlinkError
from factlink_core.io import files, formats, tables
from factlink_core.kb import iris, rdf
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.literals import negative_numbers
from factlink_core.text.passages import name_key

_COLUMNS = {
    "head": ("head id", "subject id", "head", "subject", "source", "from"),
    "relation": ("relation id", "relation", "predicate", "property", "relationship"),
    "tail": ("tail id", "object id", "tail", "object", "target", "to"),
}
_VALUE_COLUMNS = {"tail_type": ("tail type",), "tail_unit": ("tail unit",)}
_PLAIN_VALUE = re.compile(r"-?\d+(\.\d+)?|\d{4}(-\d\d){1,2}")
_PARTS = f"{rdf.RDF}subject", f"{rdf.RDF}predicate", f"{rdf.RDF}object"
ANY = "any"
"""The type of a known value that was given with none. It stands for each type and unit."""


def read_facts(
    path: Path, kb: KnowledgeBase, relations: Mapping[str, Entry], base: str
) -> Iterator[tuple[str, Key]]:
    """Each fact of a file with its place. An RDF literal counts only with one of `relations`."""

    def is_listed(iri: str) -> bool:
        return any(id_ in relations for id_ in _spellings(iri, base, relation=True))

    return as_ids(_read(path, functools.cache(is_listed)), kb, relations, base)


def is_among(triple: Triple, known: Container[Key]) -> bool:
    loose = triple.head, triple.relation, Value(triple.tail, ANY)
    return triple.key in known or (triple.value is not None and loose in known)


def can_come_out(fact: Key, kb: KnowledgeBase) -> bool:
    return all(isinstance(end, Value) or is_known(end, kb) for end in fact[::2])


def as_ids(
    facts: Iterable[tuple[str, Key]], kb: KnowledgeBase, relations: Mapping[str, Entry], base: str
) -> Iterator[tuple[str, Key]]:
    """From ids, IRIs or names, each fact with its place. One that is not known stays as an id."""
    by_name = {name_key(n): r.id for r in relations.values() for n in r.aliases}
    by_name |= {name_key(relation.name): relation.id for relation in relations.values()}

    @functools.lru_cache(maxsize=1 << 16)
    def entities(text: str) -> list[str]:
        for id_ in _spellings(text, base, relation=False):
            if id_ in kb:
                return [id_]
        forms = [f for f in kb.named(name_key(text), limit=-1) if _marks(f.text) == _marks(text)]
        forms = [form for form in forms if form.is_name] or forms
        forms = [form for form in forms if form.text == text] or forms
        return [form.entity for form in forms] or [iris.to_id(text, base)]

    def entity(text: str, place: str) -> str:
        first, *others = entities(text)
        if others:
            raise FactlinkError(
                f'{place}: "{text}" names both {first} and {others[0]}. Write the id of one.'
            )
        return first

    @functools.cache
    def relation(text: str) -> str:
        known = (id_ for id_ in _spellings(text, base, relation=True) if id_ in relations)
        return next(known, None) or by_name.setdefault(name_key(text), iris.to_id(text, base))

    def target(tail: str | Value, place: str) -> str | Value:
        if isinstance(tail, Value):
            return tail
        id_ = entity(tail, place)
        return Value(tail, ANY) if _PLAIN_VALUE.fullmatch(tail) and id_ not in kb else id_

    for place, (head, label, tail) in facts:
        yield place, (entity(head, place), relation(label), target(tail, place))


def _marks(name: str) -> list[str]:
    """What sets C++ apart from C, -5 from 5, and the id `new:york` from New York."""
    return re.findall("[+#:/]", name) + negative_numbers(name)


def _spellings(text: str, base: str, *, relation: bool) -> tuple[str, ...]:
    """The ids that a knowledge base may have for it."""
    return text, iris.to_id(text, base), iris.to_iri(text, base, relation=relation)


def _read(path: Path, is_listed: Callable[[str], bool]) -> Iterator[tuple[str, Key]]:
    format_, lines = formats.open_as(path, "jsonl", *formats.RDF, *formats.TABLES)
    name = files.label(path)
    if format_ == "jsonl":
        for place, record in files.parse_records(lines, name):
            listed = record.get("triples")  # A line of a corpus has several.
            for item in listed if isinstance(listed, list) else [record]:
                yield place, _fact(files.fields(item, place, "a triple"), place)
    elif format_ in formats.RDF:
        for fact in _stated(rdf.read_statements(lines, name, format_), is_listed):
            yield name, fact
    else:
        for place, row in tables.read_table(lines, name, _COLUMNS | _VALUE_COLUMNS, list(_COLUMNS)):
            yield place, _fact({key: tables.from_text(cell) for key, cell in row.items()}, place)


def _stated(statements: Iterable[Quad], is_listed: Callable[[str], bool]) -> Iterator[Key]:
    """A value's unit is on its evidence. With no evidence, it stands for any unit."""
    values, about = dict[tuple[Any, ...], None](), defaultdict[object, dict[str, Any]](dict)
    for head, label, tail, _ in statements:
        if label.value in (*_PARTS, UNIT):
            about[head][label.value] = tail
        elif isinstance(head, NamedNode) and isinstance(tail, NamedNode):
            yield head.value, label.value, tail.value
        elif isinstance(head, NamedNode) and isinstance(tail, Literal) and is_listed(label.value):
            values[head, label, tail] = None
    units = defaultdict(set)
    for own in about.values():
        units[tuple(map(own.get, _PARTS))].add(own[UNIT].value if UNIT in own else None)
    for head, label, tail in values:
        value = from_literal(tail)
        exact = [value._replace(unit=unit) for unit in units[head, label, tail]]
        yield from ((head.value, label.value, v) for v in exact or [value._replace(type=ANY)])


def _fact(record: dict[str, object], place: str) -> Key:
    head, relation, tail = (
        files.string_field(record, next((key for key in keys if key in record), field), place)
        for field, keys in _COLUMNS.items()
    )
    return Triple(head, relation, tail, **read_value_keys(record, place)).key
