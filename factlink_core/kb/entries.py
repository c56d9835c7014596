"""An entity or a relation, and its form as a JSON object or as a row of a table."""

import contextlib
import dataclasses
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.io.tables import read_table

MAX_NAME = 2_000
"""The most characters in a name or an alias."""
_COLUMNS = {
    "id": ("id", "entity id", "relation id", "identifier", "qid", "iri", "uri", "item"),
    "name": ("name", "entity name", "relation name", "label", "itemlabel"),
    "description": ("description", "definition", "itemdescription"),
    "aliases": ("aliases", "alias", "synonyms", "synonym"),
    "prior": ("prior", "sitelinks"),
}
_SPARQL_TERM = re.compile(r'\A(?:<(\w+://\S+)>|"(.*)"@[a-zA-Z-]+)\Z')
"""An IRI or a label, as the TSV of a SPARQL query wraps it."""


@dataclasses.dataclass(frozen=True, slots=True)
class Entry:
    """An entity or a relation."""

    id: str
    name: str
    description: str = ""
    aliases: tuple[str, ...] = ()
    prior: int | None = None
    """A count that tells how well known it is, such as that of its sitelinks."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Candidates pass between processes, and a dataclass's own way is slow."""
        return type(self), (self.id, self.name, self.description, self.aliases, self.prior)

    @property
    def prominence(self) -> int:
        return len(self.aliases) if self.prior is None else self.prior

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in dataclasses.asdict(self).items() if value is not None}


def parse_entry(record: dict[str, Any], place: str) -> Entry:
    listed = record.get("aliases") or []
    if not isinstance(listed, list):
        raise FactlinkError(f'{place}: "aliases" is not a list. Write it as ["one", "two"].')
    aliases = (files.string_field({"alias": a}, "alias", place, required=False) for a in listed)
    entry = Entry(
        id=files.string_field(record, "id", place),
        name=files.string_field(record, "name", place),
        description=files.string_field(record, "description", place, required=False),
        aliases=tuple(dict.fromkeys(filter(None, aliases))),
        prior=_prior(record.get("prior"), place),
    )
    if max(map(len, (entry.name, *entry.aliases))) > MAX_NAME:
        raise FactlinkError(
            f"{place}: a name or alias is over {MAX_NAME:,} characters. Shorten it."
        )
    return entry


def read_entries(path: Path) -> Iterator[tuple[str, Entry]]:
    """The entries of a JSON Lines file, each with its `file:line`."""
    return ((place, parse_entry(record, place)) for place, record in files.read_records(path))


def table_records(lines: Iterator[str], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The rows of a table of entries, as the objects of JSON Lines."""
    for place, row in read_table(lines, name, _COLUMNS, ("id", "name"), listed="aliases"):
        row = {key: _SPARQL_TERM.sub(r"\1\2", cell) for key, cell in row.items()}
        yield place, {**row, "aliases": _split_aliases(row["aliases"])}


def _split_aliases(cell: str) -> list[Any]:
    """A comma does not separate, since names such as "Paris, Texas" hold one."""
    if cell.lstrip().startswith("["):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(cell)
    return re.split(r"[|;\r\n]", cell)


def _prior(value: object, place: str) -> int | None:
    if not (text := "" if value is None else str(value).strip()):
        return None
    digits = re.sub(r"[,'\s](?=\d{3}\b)", "", text)
    if not re.fullmatch(r"\d{1,18}(\.00?)?|\d(\.\d+)?[eE]\+?(0?\d|1[0-7])", digits):
        raise FactlinkError(
            f'{place}: "prior" is {text:.40}. Write a count in digits alone, or leave it empty.'
        )
    return round(float(digits))
