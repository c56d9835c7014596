"""A built knowledge base: entries and names in SQLite, and a BM25 index of the names in tantivy.

Both stay on disk. A *form* is a name or an alias of an entity. SQLite says which forms there are:
the index has each of them, and after a killed update it may have more.
"""

import contextlib
import json
import os
import re
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import tantivy

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb import names
from factlink_core.kb.entries import Entry
from factlink_core.kb.index import open_index, unscrambled
from factlink_core.text.passages import name_key

Cache = TypeVar("Cache")

FORMAT_VERSION = 2
"""Version 1 lacks the table of types, and the columns of `RARE_FIELDS`."""
MANIFEST, DATABASE, INDEX, LOCK = "kb.json", "entries.sqlite", "bm25", "update.lock"
PROMINENT_FIRST = "prominence DESC, length(entity), entity"
HAS_TYPES = "SELECT 1 FROM sqlite_master WHERE name = 'types'"

_FORM = "entity, text, key, is_name, prominence"
_CONTINUING = f"SELECT {_FORM} FROM forms WHERE key > ? AND key < ? ORDER BY key LIMIT ?"
_WAIT_SECONDS, _MAPPED_BYTES = 600, 2**31
_COMMON = 10_000
_HEADING_CASE = re.compile(r"\b[A-Z][a-z]{2,}\b")
_json = json.JSONEncoder(ensure_ascii=False).encode


class Form(NamedTuple):
    """A name or an alias, with the id and the prominence of its entity."""

    entity: str
    text: str
    key: str
    is_name: bool
    prominence: int


class DamagedKnowledgeBaseError(FactlinkError):
    """No fault of a text or of its options."""


def is_built(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def connect(path: Path) -> sqlite3.Connection:
    """Writable where the disk allows, since only so can a reader undo a killed update."""
    file = (path / DATABASE).absolute()  # Not as a URI: SQLite refuses that of a UNC path.
    if not file.is_file():
        raise sqlite3.OperationalError(f"it has no {DATABASE}")
    return sqlite3.connect(file, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)


class KnowledgeBase:
    """Read access to a folder that `factlink kb build` wrote."""

    def __init__(self, path: Path) -> None:
        if not is_built(path):
            raise FactlinkError(
                f"{path}: not a built knowledge base. Make one with `factlink kb build`."
            )
        self.path, self._index_folder = path, (path / INDEX).absolute()
        self.format_version = files.read_object(path / MANIFEST).get("format_version", 0)
        if self.format_version not in (1, FORMAT_VERSION):
            raise FactlinkError(
                f"{path}: the knowledge base has format version {self.format_version}, and this "
                f"factlink reads up to version {FORMAT_VERSION}. Upgrade factlink."
            )
        try:
            self._database = connect(path)
        except sqlite3.Error as error:
            raise self._damaged(error) from error
        self._lock, self._revision = threading.RLock(), -1
        self._remembered: dict[object, Any] = {}
        self._rows(f"PRAGMA mmap_size = {_MAPPED_BYTES}")
        with self.snapshot():
            self.relations = {r[0]: entry_of(r) for r in self._rows("SELECT * FROM relations")}

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[int]:
        """No update ends within this block. It gives a number that each update changes."""
        with self._lock:
            if self._database.in_transaction:
                yield self._revision
                return
            self._rows("BEGIN")
            try:
                if (revision := self._rows("PRAGMA data_version")[0][0]) != self._revision:
                    self._open_index()
                    self._revision, self._remembered = revision, {}
                yield revision
            finally:
                self._database.rollback()

    def remembered(self, make: Callable[["KnowledgeBase"], Cache]) -> Cache:
        """A cache of look-ups, made anew after each update. Use it within a `snapshot`."""
        if make not in self._remembered:
            self._remembered[make] = make(weakref.proxy(self))
        return self._remembered[make]

    def __iter__(self) -> Iterator[Entry]:
        return map(entry_of, self._database.execute("SELECT * FROM entities"))

    def __len__(self) -> int:
        return self._rows("SELECT count(*) FROM entities")[0][0]

    def rough_size(self) -> int:
        """At once, where `len` counts. It may include entities that have been removed."""
        return self._rows("SELECT coalesce(max(rowid), 0) FROM entities")[0][0]

    def __contains__(self, entity: object) -> bool:
        return bool(self._rows("SELECT 1 FROM entities WHERE id = ?", entity))

    def __getitem__(self, entity: str) -> Entry:
        if rows := self._rows("SELECT * FROM entities WHERE id = ?", entity):
            return entry_of(rows[0])
        raise KeyError(entity)

    def text_of(self, entity: str) -> tuple[str, str]:
        """Its name and its description."""
        return self._rows("SELECT name, description FROM entities WHERE id = ?", entity)[0]

    def description_of(self, entity: str) -> str:
        """Empty for an entity that is not there."""
        rows = self._rows("SELECT description FROM entities WHERE id = ?", entity)
        return rows[0][0] if rows else ""

    def types_of(self, entity: str) -> tuple[str, ...]:
        """Empty for an entity that is not there."""
        rows = self._rows("SELECT * FROM entities WHERE id = ?", entity)
        return entry_of(rows[0]).types if rows else ()

    def types(self) -> dict[str, int]:
        """How many entities have each type, the commonest first."""
        if not self._rows(HAS_TYPES):
            return {}
        return dict(self._rows("SELECT * FROM types WHERE entities ORDER BY entities DESC, type"))

    def info(self) -> dict[str, int]:
        described = self._rows("SELECT count(*) FROM entities WHERE description != ''")
        aliased = self._rows("SELECT count(*) FROM entities WHERE aliases != '[]'")
        typed = self.types() and self._rows("SELECT count(types) FROM entities")[0][0]
        return {
            "format_version": self.format_version,
            "entities": len(self),
            "entities_with_aliases": aliased[0][0],
            "entities_with_description": described[0][0],
            "entities_with_types": typed or 0,
            "names_and_aliases": self._rows("SELECT count(*) FROM forms")[0][0],
            "relations": len(self.relations),
        }

    def named(self, key: str, limit: int = -1) -> list[Form]:
        """The forms with this key. Prominent entities come first, then lower ids."""
        query = f"SELECT {_FORM} FROM forms WHERE key = ? ORDER BY {PROMINENT_FIRST} LIMIT ?"
        return list(map(Form._make, self._rows(query, key, limit)))

    def first_from(self, key: str) -> str:
        """The first key that is these words or starts with them, or else nothing."""
        query = "SELECT key FROM forms WHERE key >= ? AND key < ? ORDER BY key LIMIT 1"
        return rows[0][0] if (rows := self._rows(query, key, key + "!")) else ""

    def continues(self, key: str) -> bool:
        """Whether a longer form starts with these words."""
        query = "SELECT 1 FROM forms WHERE key > ? AND key < ? LIMIT 1"
        return bool(self._rows(query, key + " ", key + "!"))

    def continuing(self, key: str, limit: int) -> list[Form]:
        """The first of those forms."""
        return list(map(Form._make, self._rows(_CONTINUING, key + " ", key + "!", limit)))

    def qualifying(self, key: str, limit: int) -> list[Form]:
        """Of those first forms, the ones with a comma or a bracket, as in "Paris, Texas"."""
        query = f"SELECT * FROM ({_CONTINUING}) WHERE text GLOB '*[,(]*'"
        return list(map(Form._make, self._rows(query, key + " ", key + "!", limit)))

    def stands_across(self, text: str, place: int) -> bool:
        """Whether a form such as "Ste. Genevieve" is spelt out across this place of the text."""
        return names.stands_across(self, text, place)

    def similar(self, key: str, limit: int) -> list[tuple[float, Form]]:
        """The forms that BM25 ranks highest for these words, with their scores."""
        query = f"SELECT rowid, {_FORM} FROM forms WHERE rowid IN (SELECT value FROM json_each(?))"
        with self.snapshot():
            try:
                hits = self._searcher.search(self._query(key), limit, count=False).hits
                stored = self._searcher.fast_field_values("scrambled", [at for _, at in hits])
            except ValueError as error:
                raise self._damaged(error) from error
            numbers = [unscrambled(value) for value in stored]  # type: ignore[arg-type]
            forms = {row[0]: Form._make(row[1:]) for row in self._rows(query, json.dumps(numbers))}
        return [(hit[0], forms[n]) for hit, n in zip(hits, numbers, strict=True) if n in forms]

    def search(self, text: str, limit: int = 10) -> list[Entry]:
        """The entities called `text`, then those whose names share words with it."""
        key = name_key(text)
        with self.snapshot():
            forms = self.named(key, limit) + [form for _, form in self.similar(key, 8 * limit)]
            return [self[id_] for id_ in list(dict.fromkeys(f.entity for f in forms))[:limit]]

    def _open_index(self) -> None:
        try:
            index = open_index(self._database, self._index_folder)
        except (sqlite3.Error, ValueError, OSError) as error:
            raise self._damaged(error) from error
        self._schema, self._searcher = index.schema, index.searcher()

    def _query(self, key: str) -> tantivy.Query:
        """Any of the words. One that very many forms have is not enough alone, nor walked whole."""
        should, must, joined = tantivy.Occur.Should, tantivy.Occur.Must, tantivy.Query.boolean_query
        words = dict.fromkeys(key.split())
        rare, common = list[tantivy.Query](), list[tantivy.Query]()
        for word in words:
            is_common = len(words) > 1 and self._searcher.doc_freq("key", word) > _COMMON
            term = tantivy.Query.term_query(self._schema, "key", word, "freq")
            (common if is_common else rare).append(term)
        if not rare:
            return joined([(must, term) for term in common])
        needed = joined([(should, term) for term in rare])
        return joined([(must, needed), *((should, term) for term in common)]) if common else needed

    def _rows(self, query: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from error

    def _damaged(self, error: Exception) -> FactlinkError:
        code, remedy = getattr(error, "sqlite_errorname", ""), "Restore it, or build it again."
        cause = str(error)
        if code.startswith("SQLITE_READONLY"):
            cause = "an update was killed, and undoing it takes the right to write"
            remedy = "Have its owner run `factlink kb info` on it, on a writable disk."
        elif code.startswith("SQLITE_BUSY"):
            cause, remedy = "an update holds it", "Try again when that has ended."
        elif (file := self.path / DATABASE).exists() and not os.access(file, os.R_OK):
            cause, remedy = f"you may not read {DATABASE}", "Ask its owner for the permission."
        return DamagedKnowledgeBaseError(
            f"{self.path}: the knowledge base cannot be read ({cause}). {remedy}"
        )


def entry_of(row: tuple[Any, ...]) -> Entry:
    plain = row[0], row[1], row[2], _tuple(row[3]), row[4]
    if not any(row[5:]):
        return Entry(*plain)
    return Entry(*plain, _tuple(row[5]), _tuple(row[6]), _tuple(row[7]), bool(row[8]))


def _tuple(cell: str | None) -> tuple[str, ...]:
    return tuple(json.loads(cell)) if cell else ()


def row_of(entry: Entry) -> tuple[Any, ...]:
    lists = _cell(entry.types), _cell(entry.head_types), _cell(entry.tail_types)
    rare = *lists, entry.common_noun or None
    return entry.id, entry.name, entry.description, _json(entry.aliases), entry.prior, *rare


def _cell(types: tuple[str, ...]) -> str | None:
    return _json(types) if types else None


def forms_of(entity: Entry) -> list[Form]:
    """One form for each key: of spellings that fold alike, the first.

    A common noun's are spelt as within a sentence: "HIV Infections" is "HIV infections".
    """
    forms: dict[str, Form] = {}
    is_common = entity.common_noun
    for text in (entity.name, *entity.aliases):
        key = name_key(text)
        written = _HEADING_CASE.sub(lambda word: word[0].lower(), text) if is_common else text
        forms.setdefault(key, Form(entity.id, written, key, not forms, entity.prominence))
    return list(forms.values())
