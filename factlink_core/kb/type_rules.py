"""Holding facts to their relations' `head_types` and `tail_types`."""

import dataclasses
import difflib
import functools
import logging
from collections.abc import Iterable, Iterator, Mapping

from factlink_core.corpus.documents import Document, Triple
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import name_key

logger = logging.getLogger(__name__)

VALUES = "date", "quantity"
_NAMED = 5
"""The most types that a warning lists."""


@functools.lru_cache(maxsize=1 << 16)
def type_key(type_: str) -> str:
    """`MusicGroup`, `music_group` and `Music group` are one type."""
    return name_key(type_).replace(" ", "")


def well_typed(
    documents: Iterable[Document], relations: Mapping[str, Entry], kb: KnowledgeBase
) -> Iterator[Document]:
    """Each without the triples that break their relation's types."""
    for document in documents:
        kept = tuple(t for t in document.triples if _fits(t, relations.get(t.relation), kb))
        is_whole = len(kept) == len(document.triples)
        yield document if is_whole else dataclasses.replace(document, triples=kept)


def warn_of_unknown_types(relations: Iterable[Entry], kb: KnowledgeBase) -> None:
    named = {own: r for r in relations for own in (*r.head_types, *r.tail_types)}
    if not (wanted := [own for own in named if type_key(own) not in VALUES]):
        return
    types = kb.types()
    keys = set(map(type_key, types))
    if not (unknown := [own for own in wanted if type_key(own) not in keys]):
        return
    listed = [f'"{own}" of the relation "{named[own].name}"' for own in unknown[:_NAMED]]
    for number, own in enumerate(unknown[:_NAMED]):
        if near := difflib.get_close_matches(own.lower(), types, 1, cutoff=0.75):
            listed[number] += f' (did you mean "{near[0]}"?)'
    more = f", or {len(unknown) - _NAMED:,} more" if len(unknown) > _NAMED else ""
    outcome = "The entities have no types at all, so each fits every relation."
    if types:
        outcome = "Such a type lets through only entities with no types. See `factlink kb info`."
    logger.warning("No entity has the type %s%s. %s", ", ".join(listed), more, outcome)


def _fits(triple: Triple, relation: Entry | None, kb: KnowledgeBase) -> bool:
    if not relation:
        return True
    if relation.head_types and not _share(relation.head_types, kb.types_of(triple.head)):
        return False
    if not relation.tail_types:
        return True
    if triple.tail_type:  # A `text` is a date or a number, and nothing says which.
        own = VALUES if triple.tail_type == "text" else (triple.tail_type,)
        return _share(relation.tail_types, own)
    return _share(relation.tail_types, kb.types_of(triple.tail))


def _share(allowed: tuple[str, ...], own: tuple[str, ...]) -> bool:
    return not own or not set(map(type_key, allowed)).isdisjoint(map(type_key, own))
