"""The entities and relations of a source of any format, and a report of what is left out."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from factlink_core.errors import FactlinkError
from factlink_core.io import files, formats
from factlink_core.kb import rdf
from factlink_core.kb.entries import Entry, parse_entry, table_records
from factlink_core.kb.readers import wikidata

logger = logging.getLogger(__name__)

_Item = tuple[str, dict[str, Any], bool | None]
"""A place, an entry's object, and whether it is a property. Not every format says."""


def read_sources(
    paths: Sequence[Path], min_prior: int = 0, *, relations: bool
) -> Iterator[tuple[str, Entry, bool]]:
    """Each entry with its place, and whether it is a relation.

    With `relations`, a Wikidata dump's properties are taken. Those of RDF never are, since few
    ontologies have one that a model knows.
    """
    for path in paths:
        skipped: Counter[str] = Counter()
        (is_dump, items), place = _open(path, skipped), None
        for place, record, is_property in tqdm(items, unit=" entries", delay=3, disable=None):
            entry = parse_entry(record, place)
            if is_property and not (relations and is_dump):
                skipped["properties"] += 1
            elif not is_property and (entry.prior or 0) < min_prior:
                skipped[f"with a prior or sitelink count under {min_prior}"] += 1
            else:
                yield place, entry, bool(is_property)
        if not place and not skipped:
            logger.warning("%s: there is no entry in it.", files.label(path))
        _report(path, skipped)


def read_relations(path: Path) -> Iterator[tuple[str, Entry]]:
    """Of RDF or a dump, the properties. There is at least one."""
    skipped: Counter[str] = Counter()
    count = 0
    for place, record, is_property in _open(path, skipped)[1]:
        if is_property is False:
            skipped["that are not properties"] += 1
        else:
            count += 1
            yield place, parse_entry(record, place)
    _report(path, skipped)
    if not count:
        raise FactlinkError(f"{files.label(path)}: there is no relation in it. Add some.")


def _open(path: Path, skipped: Counter[str]) -> tuple[bool, Iterator[_Item]]:
    """Whether it is a dump, and its items."""
    format_, lines = formats.open_as(path, "wikidata", "jsonl", *formats.RDF, *formats.TABLES)
    name = files.label(path)
    if format_ == "wikidata":
        return True, wikidata.read_dump(lines, name, skipped)
    if format_ in formats.RDF:
        return False, rdf.labelled(rdf.read_statements(lines, name, format_), name, skipped)
    records = (files.parse_records if format_ == "jsonl" else table_records)(lines, name)
    return False, ((place, record, None) for place, record in records)


def _report(path: Path, skipped: Counter[str]) -> None:
    if counts := [f"{count:,} {kind}" for kind, count in (+skipped).most_common()]:
        logger.warning("%s: skipped %s.", files.label(path), "; ".join(counts))
