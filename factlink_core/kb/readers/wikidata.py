"""Wikidata's JSON dump: a list with an item or a property on each line."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from factlink_core.errors import FactlinkError
from factlink_core.io import files

logger = logging.getLogger(__name__)

_LANGUAGES = "en", "mul"
_PAGE_CLASSES = {
    4167410: "disambiguation pages",
    22808320: "disambiguation pages",
    4167836: "category pages",
}
"""By the number of the item that a page is an instance of."""


def read_dump(
    lines: Iterable[str], name: str, skipped: Counter[str]
) -> Iterator[tuple[str, dict[str, Any], bool]]:
    """Each entry's place, its object in our own format, and whether it is a property."""
    is_open, place = False, name
    for place, line in files.numbered(lines, name):
        if line in ("[", "]"):
            is_open = line == "["
            continue
        try:
            entity = files.parse_object(line.removesuffix(","), place)
            reason = _unwanted(entity)
            record = None if reason else _record(entity)
        except (FactlinkError, LookupError, TypeError, AttributeError) as error:
            raise FactlinkError(
                f"{place}: this is not a whole Wikidata entity. If the file is a dump, it is cut "
                "off or damaged: get a whole copy. Write other JSON as JSON Lines, with no list."
            ) from error
        if record:
            yield place, record, entity["type"] == "property"
        else:
            skipped[reason] += 1
    if is_open:
        logger.warning("%s: the dump is cut off after this line. It has no closing bracket.", place)


def _unwanted(entity: dict[str, Any]) -> str:
    if entity["type"] not in ("item", "property"):
        return "that are neither items nor properties"
    for claim in (entity.get("claims") or {}).get("P31", ()):
        value = claim["mainsnak"].get("datavalue", {}).get("value", {})
        if claim.get("rank") != "deprecated" and value.get("numeric-id") in _PAGE_CLASSES:
            return _PAGE_CLASSES[value["numeric-id"]]
    if not (labels := _terms(entity, "labels")):
        return "with no English or `mul` label"
    return "category pages" if labels[0]["value"].startswith("Category:") else ""


def _record(entity: dict[str, Any]) -> dict[str, Any]:
    name, *others = (label["value"] for label in _terms(entity, "labels"))
    others += [alias["value"] for own in _terms(entity, "aliases") for alias in own]
    return {
        "id": entity["id"],
        "name": name,
        "description": next((d["value"] for d in _terms(entity, "descriptions")), ""),
        "aliases": [alias for alias in others if alias != name],
        "prior": len(entity.get("sitelinks") or ()),
    }


def _terms(entity: dict[str, Any], kind: str) -> list[Any]:
    """Older dumps write an empty object as an empty list."""
    terms = entity.get(kind) or {}
    return [terms[language] for language in _LANGUAGES if language in terms]
