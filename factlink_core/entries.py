"""The source format of a knowledge base: a line an entity, or a line a relation."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from factlink_core import files
from factlink_core.errors import FactlinkError

MAX_NAME = 2_000
"""The most characters in a name or an alias."""


@dataclasses.dataclass(frozen=True, slots=True)
class Entry:
    """An entity or a relation."""

    id: str
    name: str
    description: str = ""
    aliases: tuple[str, ...] = ()


def read_entries(path: Path) -> Iterator[tuple[str, Entry]]:
    """The entries of a JSON Lines file, each with its `file:line`."""
    for place, record in files.read_records(path):
        listed = record.get("aliases") or []
        if not isinstance(listed, list):
            raise FactlinkError(f'{place}: "aliases" is not a list. Write it as ["one", "two"].')
        aliases = (
            files.string_field({"alias": alias}, "alias", place, required=False) for alias in listed
        )
        entry = Entry(
            id=files.string_field(record, "id", place),
            name=files.string_field(record, "name", place),
            description=files.string_field(record, "description", place, required=False),
            aliases=tuple(dict.fromkeys(filter(None, aliases))),
        )
        if max(map(len, (entry.name, *entry.aliases))) > MAX_NAME:
            raise FactlinkError(
                f"{place}: a name or alias is over {MAX_NAME:,} characters. Shorten it."
            )
        yield place, entry
