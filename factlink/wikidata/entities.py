"""Fetched items as entities of a knowledge base, with the types that a dump would give them."""

from collections.abc import Iterable, Iterator
from typing import Any

from factlink.wikidata.answers import Answers
from factlink_core.kb.readers import wikidata
from factlink_core.kb.readers.classes import Taxonomy
from factlink_core.text.passages import name_key


def named(answers: Answers, name: str, candidates: Iterable[str], most: int) -> list[str]:
    """The first of these fetched items that have the name as a whole label or alias."""
    key, found = name_key(name), list[str]()
    for item in filter(None, (_usable(answers, id_) for id_ in candidates)):
        record = wikidata.record_of(item)
        if key in map(name_key, (record["name"], *record["aliases"])):
            found.append(record["id"])
    return list(dict.fromkeys(found))[:most]


def records(answers: Answers, ids: Iterable[str]) -> Iterator[dict[str, Any]]:
    """The objects of JSON Lines, for usable items that are fetched."""
    items = {id_: item for id_ in ids if (item := _usable(answers, id_))}
    classes = {
        id_: (*wikidata.values(item, "P31"), *wikidata.values(item, "P279"))
        for id_, item in items.items()
    }
    taxonomy = _taxonomy(answers, set(classes.values()))
    for id_, item in items.items():
        yield wikidata.record_of(item) | {"types": list(taxonomy.types(classes[id_]))}


def _usable(answers: Answers, id_: str) -> dict[str, Any] | None:
    """The item, unless it is deleted, has no label, or is a wiki's own page."""
    item = answers.entity(id_)
    return item if item and not wikidata.unwanted(item) else None


def _taxonomy(answers: Answers, classes: Iterable[tuple[str, ...]]) -> Taxonomy:
    """Each round fetches the classes that the last one came upon, and so goes one step up."""
    lacking: set[str] = set()

    def lookup(id_: str) -> tuple[str, list[str]]:
        if item := _usable(answers, id_):
            return wikidata.record_of(item)["name"], wikidata.values(item, "P279")
        if answers.entity(id_) is None:
            lacking.add(id_)
        return "", []

    while True:
        taxonomy = Taxonomy(lookup)
        for own in classes:
            taxonomy.types(own)
        if not lacking:
            return taxonomy
        answers.fetch(sorted(lacking), "classes")
        lacking.clear()
