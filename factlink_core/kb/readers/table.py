"""Tables of entries: a user's own, and the results of a SPARQL query such as Wikidata's."""

import ast
import contextlib
import itertools
import json
import logging
import operator
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from factlink_core.io import scratch
from factlink_core.io.tables import Columns, Table
from factlink_core.kb import iris
from factlink_core.kb.entries import TYPE_FIELDS, Record, is_true
from factlink_core.kb.readers import geonames, wikidata

logger = logging.getLogger(__name__)

_TITLES = {
    "id": "id, entity id, relation id, identifier, qid, iri, uri, item, class id",
    "name": "name, entity name, relation name, label, itemlabel, item label, preferred label",
    "description": "description, definition, itemdescription, item description, definitions",
    "aliases": "aliases, alias, synonyms, synonym, itemaltlabel, item alt label, altlabel, "
    "altlabels",
    "prior": "prior, sitelinks, linkcount",
    "types": "typelabel, classlabel, instanceoflabel, types, type, entity type, class, "
    "instanceof, instance of, semantic types",
    "head_types": "head types, head type, headtypes, domain, domainincludes",
    "tail_types": "tail types, tail type, tailtypes, range, rangeincludes",
    "common_noun": "common noun",
    "obsolete": "obsolete, is obsolete, deprecated",
}
_COLUMNS = {field: titles.split(", ") for field, titles in _TITLES.items()}
_GEONAMES = {
    "id": ["geonameid", "geoname id"],
    "aliases": ["alternatenames", "alternate names", "asciiname", "ascii name"],
    "prior": ["population"],
    "class": ["feature class", "featureclass"],
    "code": ["feature code", "featurecode"],
    "country": ["country code", "countrycode"],
}
"""For its table after someone has given it a header."""
_LISTS = "aliases", *TYPE_FIELDS
_BETWEEN = r"[|;\r\n]"
_SERVICE = {"id": "", "name": "label", "description": "description", "aliases": "altlabel"}
"""What Wikidata's label service adds to a variable's name."""
_TERM = re.compile(r'<(\w+://\S+)>|"(.*)"(?:@[a-zA-Z0-9-]+|\^\^<\S+>)')
"""An IRI or a literal, as the TSV of a SPARQL query wraps it."""
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMBER = r"(?<![\[({\d])\d++|\d++(?=,)"
"""Not alone, as in the name (1)."""
_MEMBER = rf"(?:{_STRING}|np\.str_\((?:{_STRING})\)|(?:np\.)?nan|None|<NA>|{_NUMBER})"
_PYTHON_LIST = re.compile(rf"[\[({{]\s*(?:{_MEMBER}[\s,]*)*+[\])}}]|set\(\)")
"""NumPy's has no commas, so that Python would read it as one string."""


def read_rows(
    lines: Iterator[str], name: str, skipped: Counter[str], passed: Counter[str]
) -> Iterator[tuple[str, Record]]:
    table = Table(lines, name, _columns, ("id", "name"), _LISTS)
    passed.update(table.unused)
    variable = _variable(table.titles)
    records = _noting_commas(_records(table, variable, skipped))
    is_query = variable is not None or table.is_sparql
    return _merged(records, name, skipped) if is_query else records


def _variable(titles: Sequence[str]) -> str | None:
    """The `city` of the columns `city` and `cityLabel`, unless another column is the id."""
    ids = [title for title in _COLUMNS["id"] if title in titles][:1] or titles
    return next((title for title in ids if title and f"{title}label" in titles), None)


def _columns(titles: Sequence[str]) -> Columns:
    if any(title in _GEONAMES["id"] for title in titles) and set(titles).isdisjoint(_COLUMNS["id"]):
        return _COLUMNS | _GEONAMES
    if (variable := _variable(titles)) is None:
        return _COLUMNS
    # With `?type ?typeLabel` alone, the entities are the types.
    taken = {variable + ending for ending in _SERVICE.values()}
    columns = {f: [title for title in own if title not in taken] for f, own in _COLUMNS.items()}
    return columns | {f: [variable + ending, *columns[f]] for f, ending in _SERVICE.items()}


def _records(
    table: Table, variable: str | None, skipped: Counter[str]
) -> Iterator[tuple[str, Record]]:
    for place, row in table:
        cells = {f: [_unwrapped(cell, table.is_sparql) for cell in own] for f, own in row.items()}
        record: Record = {field: own[0] for field, own in cells.items() if own}
        if is_true(record.pop("obsolete", "")):
            skipped["obsolete terms"] += 1
            continue
        record["id"] = iris.to_id(record["id"].strip())
        aliases = zip(cells["aliases"], table.titles_of("aliases"), strict=True)
        listed = (_split(cell, _separator(title, variable, cell)) for cell, title in aliases)
        record["aliases"] = [alias for own in listed for alias in own]
        for field in TYPE_FIELDS:
            record[field] = [own for cell in cells[field] for own in _types(cell)]
        if "class" in record:
            feature = f"{record['class']}.{record.get('code', '')}"
            kind = geonames.kind(feature, [record.get("country", "")])
            record |= {field: record.get(field) or own for field, own in kind.items()}
        yield place, record


def _separator(title: str, variable: str | None, cell: str) -> str:
    """Names such as "Paris, Texas" hold a comma, but the label service and GeoNames join by one."""
    is_of_service = title.replace(" ", "") == f"{variable or 'item'}altlabel".replace(" ", "")
    if is_of_service and "|" not in cell:
        return r", (?!(?:Inc|Ltd|LLC|Jr|Sr)\b\.?(?:,|$))"
    return "," if title in _GEONAMES["aliases"] else _BETWEEN


def _types(cell: str) -> list[Any]:
    """A comma sets them apart too, but UMLS's "Element, Ion, or Isotope" is one."""
    parts = _split(cell, _BETWEEN)
    if cell.lstrip().startswith(("[", "(", "{")):
        return parts
    return [own for p in parts for own in ([p] if re.search(", (and|or) ", p) else p.split(","))]


def _noting_commas(records: Iterable[tuple[str, Record]]) -> Iterator[tuple[str, Record]]:
    """Warns if a comma is all that could be meant to separate a table's aliases."""
    first, joined, has_lists = "", 0, False
    for place, record in records:
        aliases = record["aliases"]
        if len(aliases) == 1 and re.search(r",(?!\d)", str(aliases[0])):
            first, joined = first or place, joined + 1
        has_lists |= len(aliases) > 1
        yield place, record
    if joined and not has_lists:
        logger.warning(
            "%s: a comma does not separate aliases, so this cell is one alias (such rows: %d). "
            "If it is a list, put | between its aliases.",
            *(first, joined),
        )


def _unwrapped(cell: str, is_sparql: bool) -> str:
    """SPARQL's TSV writes terms as Turtle does. A spreadsheet adds quotes, or takes them off."""
    if is_sparql and cell.startswith('"""'):
        cell = cell[1:-1].replace('""', '"')
    if term := _TERM.fullmatch(cell):
        return term[1] or _unescaped(f'"{term[2]}"')
    if not is_sparql:
        return cell
    plain = _unescaped(cell) if re.fullmatch('".*"', cell) else cell
    return re.sub(r"@(en(-\w+)?|mul)$", "", plain)


def _unescaped(quoted: str) -> str:
    if "\\" in quoted:
        with contextlib.suppress(ValueError, SyntaxError):
            return str(ast.literal_eval(quoted))
    return quoted[1:-1]


def _split(cell: str, separator: str) -> list[Any]:
    if (cell := cell.strip()).startswith("["):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(cell, parse_constant=lambda _: None)
    if _PYTHON_LIST.fullmatch(cell):
        members = re.findall(rf"({_STRING})|(\d+)", cell)
        return [number or _unescaped(quoted) for quoted, number in members]
    return re.split(separator, cell) if cell else []


def _merged(
    records: Iterable[tuple[str, Record]], name: str, skipped: Counter[str]
) -> Iterator[tuple[str, Record]]:
    """A query gives an entity a row for each of its types, or of anything else that it selects."""
    with scratch.temporary_database(f"{name}: sorting its rows") as database:
        database.execute("CREATE TABLE rows (id, place, record)")
        rows = ((record["id"], place, json.dumps(record)) for place, record in records)
        database.executemany("INSERT INTO rows VALUES (?,?,?)", rows)
        query = "SELECT * FROM rows ORDER BY min(rowid) OVER (PARTITION BY id), rowid"
        for id_, group in itertools.groupby(database.execute(query), operator.itemgetter(0)):
            _, places, texts = zip(*group, strict=True)
            own = list(map(json.loads, texts))
            # The label service gives the id in place of a label that it lacks.
            names = [record["name"] for record in own if record["name"].strip() not in ("", id_)]
            if not names:
                skipped["with no label"] += 1
                continue
            if id_.startswith("Q") and (kind := wikidata.page_kind(names[0])):
                skipped[kind] += 1
                continue
            merged = {key: next(filter(None, (r[key] for r in own)), own[0][key]) for key in own[0]}
            merged |= {field: [item for r in own for item in r[field]] for field in _LISTS}
            aliases = [alias for alias in names + merged["aliases"] if alias != names[0]]
            yield places[0], merged | {"name": names[0], "aliases": aliases}
