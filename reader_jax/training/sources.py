"""The data folders of a run, as lessons with their knowledge bases and relations."""

import dataclasses
import functools
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from factlink_core.corpus.data_folder import find_part, require_part
from factlink_core.corpus.documents import Document, read_text
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.build import empty_kb, open_kb
from factlink_core.kb.entries import parse_entry
from factlink_core.kb.store import KnowledgeBase
from reader_jax.checkpoint import Relation, TrainedReader
from reader_jax.extractor import ReaderExtractor
from reader_jax.linking.entities import Mention
from reader_jax.text.mentions import KINDS, VALUES
from reader_jax.training.lessons import (
    Lesson,
    has_typed_mentions,
    objects,
    parse_lesson,
    relations_in,
)

logger = logging.getLogger(__name__)


class Wording(NamedTuple):
    """Another way to name and describe a relation."""

    name: str
    description: str
    is_inverse: bool


@dataclasses.dataclass(frozen=True)
class Source:
    name: str
    train: Sequence[Lesson]
    dev: Sequence[Lesson]
    kb: KnowledgeBase | None
    relations: dict[str, Relation]
    unlabelled: set[str]
    """Those of them that its labels do not cover, so that a missing label says nothing."""
    by_text_alone: set[str]
    """Those of them that only teach it to read a relation's text, and are not kept."""
    wordings: dict[str, list[Wording]]
    repeats: int
    """How often an epoch goes through it."""

    @functools.cached_property
    def covered(self) -> set[str]:
        return self.relations.keys() - self.unlabelled

    @functools.cached_property
    def judged(self) -> set[str]:
        """Those that dev is scored on. It lacks those that only a teacher has labelled in train."""
        claims = [claim for lesson in (*self.train, *self.dev) for claim in lesson.claims]
        sure = {
            id_.removeprefix("-") for c in claims if c.probability is None for id_ in c.relations
        }
        is_taught = any(claim.probability is not None for claim in claims)
        return self.covered & sure if is_taught else self.covered


def read_sources(folders: Sequence[Path], earlier: TrainedReader | None = None) -> list[Source]:
    """A folder that is given several times weighs so much more.

    The `earlier` reader marks the mentions of lines whose own have no types.
    """
    return [_source(folder, repeats, earlier) for folder, repeats in Counter(folders).items()]


def _source(folder: Path, repeats: int, earlier: TrainedReader | None) -> Source:
    kb = open_kb(entities) if (entities := find_part(folder, "entities")) else None
    listed, unlabelled, by_text_alone, wordings = {}, set(), set(), {}
    if path := find_part(folder, "relations"):
        for place, record in files.read_records(path):
            entry = parse_entry(record, place)
            tail_type = files.string_field(record, "tail_type", place, required=False)
            listed[entry.id] = Relation(entry.id, entry.name, entry.description, tail_type)
            unlabelled.update([entry.id] * (record.get("labelled") is False))
            by_text_alone.update([entry.id] * (record.get("trained") is False))
            wordings[entry.id] = [
                _wording(item, place) for item in objects(record, "wordings", place)
            ]
    reader = ReaderExtractor(earlier, empty_kb()).on(kb) if earlier else None
    train = _lessons(require_part(folder, "train"), kb, listed, reader)
    dev = _lessons(path, kb, listed, reader) if (path := find_part(folder, "dev")) else []
    relations = listed or {id_: Relation(id_, id_) for own in train for id_ in relations_in(own)}
    return Source(
        folder.name,
        train,
        dev,
        kb,
        _with_tail_types(relations, train),
        unlabelled,
        by_text_alone,
        wordings,
        repeats,
    )


def _wording(item: dict[str, Any], place: str) -> Wording:
    description = files.string_field(item, "description", place, required=False)
    return Wording(
        files.string_field(item, "name", place), description, item.get("inverse") is True
    )


def _lessons(
    path: Path,
    kb: KnowledgeBase | None,
    listed: dict[str, Relation],
    reader: ReaderExtractor | None,
) -> list[Lesson]:
    lessons, records = [], list(files.read_records(path))
    found = _mentions(reader, records, path) if reader else [()] * len(records)
    for (place, record), mentions in zip(records, found, strict=True):
        lessons.append(parse_lesson(record, place, kb, mentions))
        for id_ in (id_ for id_ in relations_in(lessons[-1]) if listed and id_ not in listed):
            raise FactlinkError(
                f'{place}: relation "{id_}" is not in the knowledge base. Add it to '
                "relations.jsonl, or fix the line."
            )
    if not any(lesson.text.strip() for lesson in lessons):
        raise FactlinkError(f"{path}: there is no text in it. Add some.")
    if lost := sum(not claim.pairs for lesson in lessons for claim in lesson.claims):
        logger.warning(
            "%s: %d of %d facts are left out, since their ends were not found near each other. "
            "`factlink check` lists them.",
            path,
            lost,
            sum(len(lesson.claims) for lesson in lessons),
        )
    return lessons


def _mentions(
    reader: ReaderExtractor, records: Sequence[tuple[str, dict[str, Any]]], path: Path
) -> Iterable[Sequence[Mention]]:
    """For each line, those that the reader finds, unless the line's own have types."""
    texts = [
        "" if has_typed_mentions(record, place) else read_text(record, place)
        for place, record in records
    ]
    if any(texts):
        logger.info("Finding the mentions in %s.", path)
    return (own.mentions for own in reader.read((Document(0, text) for text in texts), 1))


def _with_tail_types(
    relations: dict[str, Relation], train: Sequence[Lesson]
) -> dict[str, Relation]:
    """One that is not given is that of the labels, if they agree."""
    seen: dict[str, set[str]] = {id_: set() for id_ in relations}
    for lesson in train:
        for claim in (claim for claim in lesson.claims if claim.pairs):
            kind = lesson.mentions[claim.pairs[0][1]].kind
            seen.get(claim.relations[0], set()).add(KINDS[kind] if kind in VALUES else "entity")
    sure = {
        id_: min(types) for id_, types in seen.items() if len(types) == 1 and "entity" not in types
    }
    return {
        id_: r._replace(tail_type=r.tail_type or sure.get(id_, "")) for id_, r in relations.items()
    }
