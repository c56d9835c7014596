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
TYPE_FIELDS = "types", "head_types", "tail_types"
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
    types: tuple[str, ...] = ()
    """What an entity is, in the user's words. One with none fits any relation."""
    head_types: tuple[str, ...] = ()
    tail_types: tuple[str, ...] = ()
    """A relation's head and tail must each have one of theirs, if any are given."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Candidates pass between processes, and a dataclass's own way is slow."""
        types = self.types, self.head_types, self.tail_types
        return type(self), (self.id, self.name, self.description, self.aliases, self.prior, *types)

    @property
    def prominence(self) -> int:
        return len(self.aliases) if self.prior is None else self.prior

    def to_dict(self) -> dict[str, Any]:
        given = {key: own for key, own in dataclasses.asdict(self).items() if own is not None}
        return {key: own for key, own in given.items() if own or key not in TYPE_FIELDS}


def parse_entry(record: dict[str, Any], place: str) -> Entry:
    entry = Entry(
        id=files.string_field(record, "id", place),
        name=files.string_field(record, "name", place),
        description=files.string_field(record, "description", place, required=False),
        aliases=_strings(record, "aliases", place),
        prior=_prior(record.get("prior"), place),
        types=_strings(record, "types", place),
        head_types=_strings(record, "head_types", place),
        tail_types=_strings(record, "tail_types", place),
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


def _strings(record: dict[str, Any], key: str, place: str) -> tuple[str, ...]:
    if not (listed := record.get(key)):
        return ()
    if isinstance(listed, str) and key in TYPE_FIELDS:
        listed = [listed]
    if not isinstance(listed, list):
        raise FactlinkError(f'{place}: "{key}" is not a list. Write it as ["one", "two"].')
    one = "alias" if key == "aliases" else "type"
    texts = (files.string_field({one: item}, one, place, required=False) for item in listed)
    return tuple(dict.fromkeys(filter(None, texts)))


def _prior(value: object, place: str) -> int | None:
    if not (text := "" if value is None else str(value).strip()):
        return None
    digits = re.sub(r"[,'\s](?=\d{3}\b)", "", text)
    if not re.fullmatch(r"\d{1,18}(\.00?)?|\d(\.\d+)?[eE]\+?(0?\d|1[0-7])", digits):
        raise FactlinkError(
            f'{place}: "prior" is {text:.40}. Write a count in digits alone, or leave it empty.'
        )
    return round(float(digits))
