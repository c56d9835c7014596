"""The entities and relations of sources of any format, and a report of what is left out."""

import dataclasses
import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from factlink_core.errors import FactlinkError
from factlink_core.io import files, formats, scratch
from factlink_core.kb import rdf
from factlink_core.kb.entries import Entry, Item, Record, parse_entry
from factlink_core.kb.readers import geonames, obo, statements, table, wikidata
from factlink_core.kb.readers.classes import Taxonomy
from factlink_core.kb.readers.graph import Graph
from factlink_core.kb.readers.ontology import Ontology

logger = logging.getLogger(__name__)

_GRAPHS = "obo", "geonames-rdf", *formats.RDF
_FORMATS = "wikidata", "geonames", "jsonl", *_GRAPHS, *formats.TABLES
_KEYS = {field.name for field in dataclasses.fields(Entry)}
_NOT_READ = {
    r"Prefix(\(\S*:=|: \S*: +)<|Ontology\(<": (
        "OWL in a syntax that is not RDF. Save it as RDF/XML or Turtle"
    ),
    r'\{\s*"graphs"\s*:\s*\[': "an ontology as OBO Graphs JSON. Give its .obo or .owl file",
    r'\{\s*"head"\s*:\s*\{\s*"vars"|\[\{"\w+":"http://www\.wikidata\.org/entity/': (
        "the JSON of a query's result. Download it as CSV or TSV"
    ),
}
"""By their openings, the formats that are published beside one that is read."""
_LISTED = 8
"""The most columns, keys or predicates that a report names."""

Found = tuple[str, Entry, bool]
"""A place, an entry, and whether it is a relation."""
T = TypeVar("T")


def read_sources(
    paths: Sequence[Path], min_prior: int = 0, *, relations: Path | bool
) -> Iterator[Found]:
    """`relations` is their file, or else whether a Wikidata dump's properties are taken.

    Those of RDF never are, since few ontologies have one that a model knows. All files of RDF and
    OBO make one graph, as a class and its instances are often published apart.
    """
    given = [(relations, True)] if isinstance(relations, Path) else []
    given += [(path, False) for path in paths]
    entity_graphs, relation_graphs = list[str](), list[str]()
    with scratch.temporary_database("Sorting the statements") as database:
        graph = Graph(database)
        for number, (path, of_relations) in enumerate(given):
            name, skipped, passed = files.label(path), Counter[str](), Counter[str]()
            format_, lines = _open(path)
            if format_ in _GRAPHS:
                graph.add(_rows(format_, lines, name, number, passed), of_relations=of_relations)
                (relation_graphs if of_relations else entity_graphs).append(name)
            elif of_relations:
                yield from _relations(_items(format_, lines, name, skipped, passed), name, skipped)
            else:
                items = _items(format_, lines, name, skipped, passed, min_prior)
                with_properties = relations is True and format_ == "wikidata"
                yield from _entities(items, name, skipped, min_prior, with_properties)
            _report_passed(name, format_, passed)
        graph.sort()
        ontology = Ontology(graph)
        if name := ", ".join(relation_graphs):
            items = ontology.items(name, skipped := Counter(), of_relations=True)
            yield from _relations(items, name, skipped)
        if name := ", ".join(entity_graphs):
            items = ontology.items(name, skipped := Counter(), of_relations=False)
            yield from _entities(items, name, skipped, min_prior, with_properties=False)


def _open(path: Path) -> tuple[str, Iterator[str]]:
    if files.suffix(path) == ".zip":
        raise FactlinkError(f"{path}: this is an archive. Unzip it, and give the file inside.")
    format_, lines = formats.open_as(path, *_FORMATS)
    head = list(itertools.islice(lines, 4))
    start = "".join(line[:300] for line in head).lstrip()
    for opening, what in _NOT_READ.items():
        if re.match(opening, start):
            raise FactlinkError(f"{files.label(path)}: this is {what}.")
    return format_, _with_progress(itertools.chain(head, lines), "lines")


def _rows(
    format_: str, lines: Iterator[str], name: str, number: int, passed: Counter[str]
) -> Iterator[statements.Row]:
    if format_ == "obo":
        return obo.rows(lines, name, passed)
    return statements.rows(rdf.read_statements(lines, name, format_), number, passed)


def _items(
    format_: str,
    lines: Iterator[str],
    name: str,
    skipped: Counter[str],
    passed: Counter[str],
    min_prior: int = 0,
) -> Iterator[Item]:
    if format_ == "wikidata":
        return wikidata.read_dump(lines, name, skipped, min_prior)
    if format_ == "geonames":
        return geonames.read_places(lines, name)
    if format_ == "jsonl":
        records = _json_lines(lines, name, passed)
    else:
        records = table.read_rows(lines, name, skipped, passed)
    taxonomy = Taxonomy()
    return ((place, taxonomy.in_words(record), None) for place, record in records)


def _json_lines(
    lines: Iterator[str], name: str, passed: Counter[str]
) -> Iterator[tuple[str, Record]]:
    for place, record in files.parse_records(lines, name):
        if not _KEYS.issuperset(record):
            passed.update(key for key in record if key.strip().lower() not in _KEYS)
        yield place, record


def _entities(
    items: Iterable[Item], name: str, skipped: Counter[str], min_prior: int, with_properties: bool
) -> Iterator[Found]:
    place = None
    for place, record, is_property in _with_progress(items, "entries"):
        entry = parse_entry(record | {"head_types": None, "tail_types": None}, place)
        if is_property and not with_properties:
            skipped["properties"] += 1
        elif not is_property and (entry.prior or 0) < min_prior:
            skipped[f"with a prior or sitelink count under {min_prior}"] += 1
        else:
            yield place, entry, bool(is_property)
    if not place and not skipped:
        logger.warning("%s: there is no entry in it.", name)
    _report_skipped(name, skipped)


def _relations(items: Iterable[Item], name: str, skipped: Counter[str]) -> Iterator[Found]:
    """Of an ontology or a dump, the properties. There is at least one."""
    count = 0
    for place, record, is_property in items:
        if is_property is False:
            skipped["that are not properties"] += 1
        else:
            count += 1
            yield place, parse_entry(record | {"types": None}, place), True
    _report_skipped(name, skipped)
    if not count:
        raise FactlinkError(f"{name}: there is no relation in it. Add some.")


def _with_progress(items: Iterable[T], unit: str) -> Iterator[T]:
    yield from tqdm(items, unit=f" {unit}", unit_scale=True, delay=3, leave=False, disable=None)


def _report_skipped(name: str, skipped: Counter[str]) -> None:
    if counts := [f"{count:,} {kind}" for kind, count in (+skipped).most_common()]:
        logger.warning("%s: skipped %s.", name, "; ".join(counts))


def _report_passed(name: str, format_: str, passed: Counter[str]) -> None:
    """A synonym under a title or a predicate that factlink does not know shows up here."""
    common = passed.most_common(_LISTED)
    if format_ in formats.TABLES:
        what, listed = "columns", [f'"{title:.60}"' for title, _ in common]
    elif format_ in ("jsonl", "obo"):
        what = "keys" if format_ == "jsonl" else "tags"
        listed = [f'"{key:.60}" ({count:,})' for key, count in common]
    else:
        what = "predicates"
        listed = [f"{statements.shortened(iri):.120} ({count:,})" for iri, count in common]
    more = f", and {len(passed) - _LISTED:,} more" if len(passed) > _LISTED else ""
    if listed:
        logger.info("%s: passed over the %s %s%s.", name, what, ", ".join(listed), more)
