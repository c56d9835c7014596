"""A built knowledge base: entries and names in SQLite, and a BM25 index of the names in tantivy.

Both stay on disk. A *form* is a name or an alias of an entity.
"""

import json
import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

import tantivy

from factlink_core import files
from factlink_core.entries import Entry
from factlink_core.errors import FactlinkError
from factlink_core.text import name_key

FORMAT_VERSION = 1
MANIFEST, DATABASE, INDEX = "kb.json", "entries.sqlite", "bm25"

_FORM = "entity, text, key, is_name, aliases"
_PROMINENT_FIRST = "aliases DESC, length(entity), entity"


class Form(NamedTuple):
    """A name or an alias, with the id of its entity and how many aliases that entity has."""

    entity: str
    text: str
    key: str
    is_name: bool
    aliases: int


def is_built(path: Path) -> bool:
    return (path / MANIFEST).is_file()


class KnowledgeBase:
    """Read access to a folder that `factlink kb build` wrote."""

    def __init__(self, path: Path) -> None:
        if not is_built(path):
            raise FactlinkError(
                f"{path}: not a built knowledge base. Make one with `factlink kb build`."
            )
        self.path = path
        self.format_version = files.read_object(path / MANIFEST).get("format_version", 0)
        if self.format_version != FORMAT_VERSION:
            raise FactlinkError(
                f"{path}: the knowledge base has format version {self.format_version}, and this "
                f"factlink reads version {FORMAT_VERSION}. Upgrade factlink."
            )
        try:
            uri = f"{(path / DATABASE).resolve().as_uri()}?mode=ro"
            self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)
            index = tantivy.Index.open(str(path / INDEX))
            index.config_reader("manual")
            self._schema, self._searcher = index.schema, index.searcher()
        except (sqlite3.Error, ValueError, OSError) as error:
            raise self._damaged(error) from error
        self.relations = {row[0]: _entry(row) for row in self._rows("SELECT * FROM relations")}

    def __len__(self) -> int:
        return self._rows("SELECT count(*) FROM entities")[0][0]

    def __contains__(self, entity: object) -> bool:
        return bool(self._rows("SELECT 1 FROM entities WHERE id = ?", entity))

    def __getitem__(self, entity: str) -> Entry:
        if rows := self._rows("SELECT * FROM entities WHERE id = ?", entity):
            return _entry(rows[0])
        raise KeyError(entity)

    def info(self) -> dict[str, int]:
        described = self._rows("SELECT count(*) FROM entities WHERE description != ''")
        return {
            "format_version": self.format_version,
            "entities": len(self),
            "entities_with_description": described[0][0],
            "names_and_aliases": self._searcher.num_docs,
            "relations": len(self.relations),
        }

    def named(self, key: str, limit: int) -> list[Form]:
        """The forms with this key. Entities with more aliases come first, then lower ids."""
        query = f"SELECT {_FORM} FROM forms WHERE key = ? ORDER BY {_PROMINENT_FIRST} LIMIT ?"
        return [Form(*row) for row in self._rows(query, key, limit)]

    def continues(self, key: str) -> bool:
        """Whether a longer form starts with these words."""
        query = "SELECT 1 FROM forms WHERE key > ? AND key < ? LIMIT 1"
        return bool(self._rows(query, key + " ", key + "!"))

    def similar(self, key: str, limit: int) -> list[tuple[float, Form]]:
        """The forms that BM25 ranks highest for these words, with their scores."""
        terms = [
            (tantivy.Occur.Should, tantivy.Query.term_query(self._schema, "key", word, "freq"))
            for word in dict.fromkeys(key.split())
        ]
        hits = self._searcher.search(tantivy.Query.boolean_query(terms), limit, count=False).hits
        numbers = self._searcher.fast_field_values("form", [address for _, address in hits])
        query = f"SELECT rowid, {_FORM} FROM forms WHERE rowid IN (SELECT value FROM json_each(?))"
        forms = {row[0]: Form(*row[1:]) for row in self._rows(query, json.dumps(numbers))}
        return [(score, forms[number]) for (score, _), number in zip(hits, numbers, strict=True)]

    def search(self, text: str, limit: int = 10) -> list[Entry]:
        """The entities called `text`, then those whose names share words with it."""
        key = name_key(text)
        forms = self.named(key, limit) + [form for _, form in self.similar(key, 8 * limit)]
        return [self[entity] for entity in list(dict.fromkeys(f.entity for f in forms))[:limit]]

    def _rows(self, query: str, *values: object) -> list[Any]:
        try:
            return self._database.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from error

    def _damaged(self, error: Exception) -> FactlinkError:
        return FactlinkError(
            f"{self.path}: the knowledge base cannot be read ({error}). "
            "Restore it, or build it again."
        )


def _entry(row: tuple[str, str, str, str]) -> Entry:
    return Entry(*row[:3], tuple(json.loads(row[3])))
