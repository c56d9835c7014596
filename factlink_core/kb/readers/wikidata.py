"""Wikidata's JSON dump: a list with an item or a property on each line, or what a filter left."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from factlink_core.errors import FactlinkError
from factlink_core.io import files, scratch
from factlink_core.kb.entries import Item, Record
from factlink_core.kb.readers.classes import Taxonomy

logger = logging.getLogger(__name__)

LANGUAGES = "en", "mul"
PAGE_CLASSES = {
    "Q4167410": "disambiguation pages",
    "Q22808320": "disambiguation pages",
    "Q4167836": "category pages",
    "Q11266439": "template pages",
    "Q15184295": "module pages",
    "Q13406463": "list pages",
}
"""By the item that a page is an instance of."""
_NAMESPACE = re.compile(r"(Category|Template|Module|Portal|Wikipedia|MediaWiki):(?=\S)")
"""Such pages are of hundreds of classes. A film's title has a space after its colon."""


def read_dump(
    lines: Iterable[str], name: str, skipped: Counter[str], min_prior: int = 0
) -> Iterator[Item]:
    """A class may come after its instances, so the entries wait on disk for their types."""
    with scratch.temporary_database(f"{name}: holding its entries") as database:
        database.executescript("""
            CREATE TABLE entries (id, name, place, record, classes);
            CREATE TABLE classes (id PRIMARY KEY, name, parents);
        """)
        for place, record, classes, parents in _entries(lines, name, skipped):
            id_, label = record["id"], record["name"]
            if parents:
                row = id_, label, " ".join(parents)
                database.execute("INSERT OR IGNORE INTO classes VALUES (?,?,?)", row)
            if record["prior"] < min_prior and not id_.startswith("P"):
                skipped[f"with a prior or sitelink count under {min_prior}"] += 1
            else:
                values = id_, label, place, json.dumps(record), " ".join(classes + parents)
                database.execute("INSERT INTO entries VALUES (?,?,?,?,?)", values)
        database.execute("CREATE INDEX by_id ON entries (id)")

        def lookup(id_: str) -> tuple[str, list[str]]:
            query = """SELECT name, parents FROM classes WHERE id = ?
                UNION ALL SELECT name, '' FROM entries WHERE id = ?"""
            label, parents = database.execute(query, [id_, id_]).fetchone() or ("", "")
            return label, parents.split()

        taxonomy = Taxonomy(lookup)
        for id_, _, place, text, own in database.execute("SELECT * FROM entries"):
            is_property = id_.startswith("P")
            types = [] if is_property else list(taxonomy.types(tuple(own.split())))
            yield place, json.loads(text) | {"types": types}, is_property


def _entries(
    lines: Iterable[str], name: str, skipped: Counter[str]
) -> Iterator[tuple[str, Record, list[str], list[str]]]:
    """Each one's place and object, the classes that it is of, and those that it lies below."""
    is_open, place = False, name
    for place, line in files.numbered(lines, name):
        if line in ("[", "]"):
            is_open = line == "["
            continue
        try:
            for entity in _listed(json.loads(line.removesuffix(","))):
                if reason := unwanted(entity):
                    skipped[reason] += 1
                else:
                    yield place, record_of(entity), values(entity, "P31"), values(entity, "P279")
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError) as error:
            raise FactlinkError(
                f"{place}: this is not a whole Wikidata entity. If the file is a dump, it is cut "
                "off or damaged: get a whole copy. Write other JSON as JSON Lines, with no list."
            ) from error
    if is_open:
        logger.warning("%s: the dump is cut off after this line. It has no closing bracket.", place)


def _listed(line: Any) -> Iterable[Any]:
    """`jq` may put a list on one line, and Wikidata's site gives entities by their ids."""
    if isinstance(line, list):
        return line
    return line["entities"].values() if "entities" in line else [line]


def unwanted(entity: dict[str, Any]) -> str:
    """Why it is no entry, if it is none."""
    if "name" in entity:
        raise TypeError("an entry of JSON Lines, in a list")
    if entity["id"][0] not in "QP":
        return "that are neither items nor properties"
    for class_ in values(entity, "P31"):
        if class_ in PAGE_CLASSES:
            return PAGE_CLASSES[class_]
    if not (labels := _terms(entity, "labels")):
        return "with no English or `mul` label"
    return page_kind(labels[0])


def page_kind(label: str) -> str:
    """What the report calls a wiki's own page, such as `Template:Warsaw`. For others, ""."""
    return f"{match[1].lower()} pages" if (match := _NAMESPACE.match(label)) else ""


def record_of(entity: dict[str, Any]) -> Record:
    """In our own format, but for its types."""
    name, *others = _terms(entity, "labels") + _terms(entity, "aliases")
    return {
        "id": entity["id"],
        "name": name,
        "description": next(iter(_terms(entity, "descriptions")), ""),
        "aliases": [alias for alias in others if alias != name],
        "prior": len(entity.get("sitelinks") or ()),
    }


def values(entity: dict[str, Any], property_: str) -> list[str]:
    """The items that its claims name. A simplified dump has their ids alone."""
    found = []
    for claim in (entity.get("claims") or {}).get(property_, ()):
        if isinstance(claim, str):
            found.append(claim)
        elif claim.get("rank") != "deprecated" and "datavalue" in claim["mainsnak"]:
            value = claim["mainsnak"]["datavalue"]["value"]
            found.append(value.get("id") or f"Q{value['numeric-id']}")
    return found


def _terms(entity: dict[str, Any], kind: str) -> list[str]:
    """Older dumps write an empty object as an empty list, and simplified ones a term as text."""
    terms = entity.get(kind) or {}
    given = (terms[language] for language in LANGUAGES if language in terms)
    flat = (term for own in given for term in (own if isinstance(own, list) else [own]))
    return [term if isinstance(term, str) else term["value"] for term in flat]
