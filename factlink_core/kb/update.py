"""Adding and removing entities in place. An update takes effect whole, or not at all."""

import contextlib
import functools
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock
import tantivy

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb import store as kb
from factlink_core.kb.build import ENTRY, TYPES, count_types, store, store_forms
from factlink_core.kb.entries import RARE_FIELDS
from factlink_core.kb.index import index_forms, share
from factlink_core.kb.sources import read_sources


def add_entities(path: Path, sources: Sequence[Path], min_prior: int = 0) -> tuple[int, int]:
    """How many entities are new, and how many replace one of the same id."""
    with _updating(path) as (database, stale):
        database.execute(f"CREATE TEMP TABLE given {ENTRY}")
        counts, types = [0, 0], Counter[str]()
        for place, entity, _ in read_sources(sources, min_prior, relations=False):
            if store(database, "given", place, entity):
                counts[_remove(database, entity.id, stale)] += 1
                types.update(entity.types)
        rare = f"SELECT 1 FROM given WHERE coalesce({', '.join(RARE_FIELDS)}) NOT NULL LIMIT 1"
        if database.execute(rare).fetchall() and not database.execute(kb.HAS_TYPES).fetchone():
            _upgrade(path, database)
        columns = ", ".join(own[1] for own in database.execute("PRAGMA table_info(entities)"))
        database.execute(f"INSERT INTO entities SELECT {columns} FROM given")
        count_types(database, types)
        store_forms(database, "given")
        if not any(counts):
            names = ", ".join(map(files.label, sources))
            raise FactlinkError(f"{names}: there is no entity to take from it. Add some.")
    return counts[0], counts[1]


def remove_entities(path: Path, ids: Sequence[str]) -> None:
    with _updating(path) as (database, stale):
        for id_ in dict.fromkeys(ids):
            if not _remove(database, files.require_unicode(id_, "ID"), stale):
                raise FactlinkError(
                    f'{path}: it has no entity "{id_}", so nothing was removed. '
                    "Find the id with `factlink kb search`."
                )


@contextlib.contextmanager
def _updating(path: Path) -> Iterator[tuple[sqlite3.Connection, list[int]]]:
    """A transaction, and a list for the numbers of the forms that it removes.

    The index gains the new forms before SQLite commits, and loses the old ones after.
    """
    kb.KnowledgeBase(path)  # Refuses what this version cannot read.
    if not all(os.access(part, os.W_OK) for part in (path, path / kb.DATABASE, path / kb.INDEX)):
        raise FactlinkError(
            f"{path}: you may not write it, or its disk is read-only. Change a copy of it."
        )
    stale: list[int] = []
    share_index = functools.partial(share, path / kb.INDEX, like=path / kb.DATABASE)
    try:
        with filelock.FileLock(path / kb.LOCK), contextlib.closing(kb.connect(path)) as database:
            database.execute("PRAGMA cache_spill = OFF")  # Readers wait only for the commit.
            database.execute("BEGIN IMMEDIATE")
            (last,) = database.execute("SELECT seq FROM sqlite_sequence").fetchone()
            yield database, stale
            index = tantivy.Index.open(str(path / kb.INDEX))
            writer = index.writer(num_threads=1)
            # A killed update may have indexed forms under the numbers that are given out now.
            writer.delete_documents_by_query(index.parse_query(f"form:{{{last} TO *]"))
            index_forms(database, writer, after=last)
            share_index()
            database.commit()
            for number in stale:
                writer.delete_documents_by_query(
                    tantivy.Query.term_query(index.schema, "form", number)
                )
            writer.commit()
            share_index()
            writer.wait_merging_threads()
    except (sqlite3.Error, ValueError) as error:  # tantivy raises ValueError.
        raise FactlinkError(f"{path}: writing failed ({error}). Check the disk.") from error
    finally:
        share_index()


def _upgrade(path: Path, database: sqlite3.Connection) -> None:
    """Version 1 stays so until it is given what it cannot hold.

    The manifest goes first: it keeps earlier releases out, and this one goes by the tables.
    """
    files.write_json(path / kb.MANIFEST, {"format_version": kb.FORMAT_VERSION})
    for table in ("entities", "relations"):
        for column in RARE_FIELDS:
            database.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    database.execute(TYPES)


def _remove(database: sqlite3.Connection, id_: str, stale: list[int]) -> bool:
    """Whether it was there."""
    row = database.execute("SELECT * FROM entities WHERE id = ?", [id_]).fetchone()
    if row is None:
        return False
    entity = kb.entry_of(row)
    count_types(database, Counter(dict.fromkeys(entity.types, -1)))
    for form in kb.forms_of(entity):
        # With each column of the index, no namesake is scanned.
        own = "key = ? AND prominence = ? AND length(entity) = length(?) AND entity = ?"
        query = f"SELECT number FROM forms WHERE {own}"
        stale += database.execute(query, [form.key, form.prominence, id_, id_]).fetchone()
        database.execute("DELETE FROM forms WHERE number = ?", stale[-1:])
    database.execute("DELETE FROM entities WHERE id = ?", [id_])
    return True
