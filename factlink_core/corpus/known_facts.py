"""Facts that the user has already, from a table, JSON Lines or RDF, as a knowledge base's ids."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from pyoxigraph import NamedNode

from factlink_core.corpus.documents import Fact
from factlink_core.errors import FactlinkError
from factlink_core.io import files, formats, tables
from factlink_core.kb import iris, rdf
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import name_key

_COLUMNS = {
    "head": ("head id", "subject id", "head", "subject", "source", "from"),
    "relation": ("relation id", "relation", "predicate", "property", "relationship"),
    "tail": ("tail id", "object id", "tail", "object", "target", "to"),
}


def read_facts(
    path: Path, kb: KnowledgeBase, relations: Mapping[str, Entry], base: str
) -> Iterator[tuple[str, Fact]]:
    """Each fact of a file with its place."""
    return as_ids(_read(path), kb, relations, base)


def as_ids(
    facts: Iterable[tuple[str, Fact]], kb: KnowledgeBase, relations: Mapping[str, Entry], base: str
) -> Iterator[tuple[str, Fact]]:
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

    for place, (head, label, tail) in facts:
        yield place, (entity(head, place), relation(label), entity(tail, place))


def _marks(name: str) -> list[str]:
    """What sets C++ apart from C, and the id `new:york` from New York."""
    return re.findall("[+#:/]", name)


def _spellings(text: str, base: str, *, relation: bool) -> tuple[str, ...]:
    """The ids that a knowledge base may have for it."""
    return text, iris.to_id(text, base), iris.to_iri(text, base, relation=relation)


def _read(path: Path) -> Iterator[tuple[str, Fact]]:
    format_, lines = formats.open_as(path, "jsonl", *formats.RDF, *formats.TABLES)
    name = files.label(path)
    if format_ == "jsonl":
        for place, record in files.parse_records(lines, name):
            listed = record.get("triples")  # A line of a corpus has several.
            for item in listed if isinstance(listed, list) else [record]:
                yield place, _fact(files.fields(item, place, "a triple"), place)
    elif format_ in formats.RDF:
        for statement in rdf.read_statements(lines, name, format_):
            head, label, tail = statement.subject, statement.predicate, statement.object
            if isinstance(head, NamedNode) and isinstance(tail, NamedNode):
                yield name, (head.value, label.value, tail.value)
    else:
        for place, row in tables.read_table(lines, name, _COLUMNS, list(_COLUMNS)):
            yield place, _fact({key: tables.from_text(cell) for key, cell in row.items()}, place)


def _fact(record: dict[str, object], place: str) -> Fact:
    head, relation, tail = (
        files.string_field(record, next((key for key in keys if key in record), field), place)
        for field, keys in _COLUMNS.items()
    )
    return head, relation, tail
