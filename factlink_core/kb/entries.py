"""An entity or a relation, and its form as a JSON object."""

import dataclasses
import operator
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from factlink_core.errors import FactlinkError
from factlink_core.io import files

MAX_NAME = 2_000
"""The most characters in a name or an alias."""
TYPE_FIELDS = "types", "head_types", "tail_types"
RARE_FIELDS = *TYPE_FIELDS, "common_noun"
"""Those that most entries lack, and that a knowledge base of format version 1 cannot hold."""

Record = dict[str, Any]
"""An entry as the object of JSON Lines."""
Item = tuple[str, Record, bool | None]
"""A place, an entry's object, and whether it is a property. Not every format says."""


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
    common_noun: bool = False
    """Whether its names have their capitals only as headings do, like MeSH's Heart Failure."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Candidates pass between processes, and a dataclass's own way is slow."""
        return type(self), _values(self)

    @property
    def prominence(self) -> int:
        return len(self.aliases) if self.prior is None else self.prior

    def to_dict(self) -> dict[str, Any]:
        given = {key: own for key, own in dataclasses.asdict(self).items() if own is not None}
        return {key: own for key, own in given.items() if own or key not in RARE_FIELDS}


_values = operator.attrgetter(*(field.name for field in dataclasses.fields(Entry)))


def parse_entry(record: Record, place: str) -> Entry:
    entry = Entry(
        id=files.string_field(record, "id", place),
        name=files.string_field(record, "name", place),
        description=files.string_field(record, "description", place, required=False),
        aliases=_strings(record, "aliases", place),
        prior=_prior(record.get("prior"), place),
        types=_strings(record, "types", place),
        head_types=_strings(record, "head_types", place),
        tail_types=_strings(record, "tail_types", place),
        common_noun=is_true(record.get("common_noun")),
    )
    if max(map(len, (entry.name, *entry.aliases))) > MAX_NAME:
        raise FactlinkError(
            f"{place}: a name or alias is over {MAX_NAME:,} characters. Shorten it."
        )
    return entry


def read_entries(path: Path) -> Iterator[tuple[str, Entry]]:
    """The entries of a JSON Lines file, each with its `file:line`."""
    return ((place, parse_entry(record, place)) for place, record in files.read_records(path))


def is_true(value: object) -> bool:
    """As JSON, RDF or a spreadsheet writes it."""
    return bool(value) and str(value).strip().lower() in ("true", "yes", "1", "1.0")


def _strings(record: Record, key: str, place: str) -> tuple[str, ...]:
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
