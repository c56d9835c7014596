"""Relations as users give them: described in a line, or by a name or an id."""

import dataclasses
import difflib
from collections.abc import Iterable, Mapping

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.entries import Entry
from factlink_core.text.passages import name_key

Described = str | Iterable[str] | Mapping[str, str]
"""Lines of the form `NAME: DESCRIPTION`, or descriptions by name."""


def described_relations(given: Described, listed: Mapping[str, Entry]) -> dict[str, Entry]:
    """Each has its name as its id. One that the KB lists under that id keeps its types."""
    lines = [given] if isinstance(given, str) else given
    pairs = given.items() if isinstance(given, Mapping) else map(_parted, lines)
    relations: dict[str, Entry] = {}
    for name, description in ((str(n).strip(), str(d or "").strip()) for n, d in pairs):
        files.require_unicode(name + description, "a relation")
        if not name_key(name):
            raise FactlinkError(
                f'The relation "{name}: {description}" has no name. Write it as '
                '"induces: a chemical causes a disease".'
            )
        if name in relations:
            raise FactlinkError(f'The relation "{name}" is given twice. Rename or remove one.')
        entry = listed.get(name, Entry(name, name))
        relations[name] = dataclasses.replace(entry, description=description or entry.description)
    return relations


def _parted(line: object) -> tuple[str, str]:
    """A name may hold a colon, as `ex:induces` does, with no space after it."""
    text = str(line).strip().removesuffix(":")
    name, _, description = text.partition(":" if " " in text and ": " not in text else ": ")
    return name, description


def chosen_relations(given: Iterable[str], names: Mapping[str, str]) -> set[str]:
    """The ids that these ids and names stand for. Each string may list several, with commas."""
    by_key: dict[str, set[str]] = {}
    for id_, name in names.items():
        for key in name_key(name), name_key(id_):
            by_key.setdefault(key, set()).add(id_)

    def find(text: str) -> set[str]:
        return {text} if text in names else by_key.get(name_key(text), set())

    chosen: set[str] = set()
    for listed in given:
        for text in filter(None, map(str.strip, [listed] if find(listed) else listed.split(","))):
            if not find(text):
                near = difflib.get_close_matches(text.lower(), names.values(), cutoff=0.5)
                others = {id_: name for id_, name in names.items() if name in near or not near}
                raise FactlinkError(
                    f'This model and knowledge base give no relation "{text}". '
                    f"They give {some_relations(others)}: see `factlink relations`."
                )
            chosen |= find(text)
    return chosen


def some_relations(names: Mapping[str, str]) -> str:
    """The first few, for a message."""
    first = (f'"{n}"' if id_ == n else f'"{n}" ({id_})' for id_, n in list(names.items())[:3])
    return ", ".join(first) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
