"""Building a knowledge base from its sources, into a folder or on the fly."""

import contextlib
import json
import logging
import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path

import tantivy

from factlink_core import files, kb
from factlink_core.data_folder import find_part, require_part
from factlink_core.entries import Entry, read_entries
from factlink_core.errors import FactlinkError
from factlink_core.text import name_key

logger = logging.getLogger(__name__)

# The folder is renamed into place when it is complete, so the build needs no journal.
_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -100000;
CREATE TABLE entities (id TEXT PRIMARY KEY, name TEXT, description TEXT, aliases TEXT);
CREATE TABLE relations (id TEXT PRIMARY KEY, name TEXT, description TEXT, aliases TEXT);
CREATE TABLE forms (
    number INTEGER PRIMARY KEY, entity TEXT, text TEXT, key TEXT, is_name INTEGER, aliases INTEGER
);
"""


def build_kb(
    sources: Sequence[Path], relations: Path | None, output: Path, *, overwrite: bool = False
) -> kb.KnowledgeBase:
    """Streams JSON Lines sources into `output`, which is left as it was if anything fails."""
    _require_room(output, overwrite)
    with files.replacing_folder(output) as folder:
        try:
            with contextlib.closing(sqlite3.connect(folder / kb.DATABASE)) as database:
                _fill(database, sources, relations)
                _index_forms(database, folder / kb.INDEX)
        except (sqlite3.Error, ValueError) as error:  # tantivy raises ValueError.
            raise FactlinkError(f"{output}: writing failed ({error}). Check the disk.") from error
        files.write_json(folder / kb.MANIFEST, {"format_version": kb.FORMAT_VERSION})
    return kb.KnowledgeBase(output)


def open_kb(path: Path) -> kb.KnowledgeBase:
    """Opens a built folder. A source file or a data folder is built in a temporary place."""
    if kb.is_built(path):
        return kb.KnowledgeBase(path)
    source, relations = path, None
    if path.is_dir():
        source, relations = require_part(path, "entities"), find_part(path, "relations")
    if source.is_file() and source.stat().st_size > 1_000_000:
        logger.info("Indexing %s. To do this only once, use `factlink kb build`.", source)
    with contextlib.ExitStack() as cleanup:
        scratch = Path(tempfile.mkdtemp(prefix="factlink-"))
        cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        built = build_kb([source], relations, scratch / "kb")
        weakref.finalize(built, cleanup.pop_all().close)
    return built


def _require_room(output: Path, overwrite: bool) -> None:
    if files.is_vacant(output):
        return
    own = {kb.MANIFEST, kb.DATABASE, kb.INDEX}
    if not kb.is_built(output) or {entry.name for entry in output.iterdir()} - own:
        raise FactlinkError(f"{output}: other files are already there. Choose a new folder.")
    if not overwrite:
        raise FactlinkError(
            f"{output}: a knowledge base is already there. "
            "Choose a new folder, or replace it with --overwrite."
        )


def _fill(database: sqlite3.Connection, sources: Sequence[Path], relations: Path | None) -> None:
    database.executescript(_TABLES)
    if relations and not list(_store(database, "relations", [relations])):
        raise FactlinkError(f"{relations}: there is no relation in it. Add some.")
    for entity in _store(database, "entities", sources):
        database.executemany("INSERT INTO forms VALUES (NULL, ?, ?, ?, ?, ?)", _forms(entity))
    if not database.execute("SELECT 1 FROM entities").fetchone():
        names = ", ".join(map(files.label, sources))
        raise FactlinkError(f"{names}: there is no entity in it. Add some.")
    database.execute("CREATE INDEX by_key ON forms (key, aliases DESC, length(entity), entity)")
    database.commit()


def _store(database: sqlite3.Connection, table: str, sources: Sequence[Path]) -> Iterator[Entry]:
    """Inserts each entry and yields it. A line that repeats an earlier one counts once."""
    for source in sources:
        for place, entry in read_entries(source):
            aliases = json.dumps(entry.aliases, ensure_ascii=False)
            row = entry.id, entry.name, entry.description, aliases
            if database.execute(f"INSERT OR IGNORE INTO {table} VALUES (?,?,?,?)", row).rowcount:
                yield entry
            elif database.execute(f"SELECT * FROM {table} WHERE id = ?", row[:1]).fetchone() != row:
                raise FactlinkError(
                    f'{place}: the id "{entry.id}" was given before, with other content. '
                    "Merge the two lines, or change one id."
                )


def _forms(entity: Entry) -> list[kb.Form]:
    """One form for each key: of spellings that fold alike, the first."""
    forms: dict[str, kb.Form] = {}
    for text in (entity.name, *entity.aliases):
        key = name_key(text)
        forms.setdefault(key, kb.Form(entity.id, text, key, not forms, len(entity.aliases)))
    return list(forms.values())


def _index_forms(database: sqlite3.Connection, folder: Path) -> None:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("key", tokenizer_name="whitespace", index_option="freq")
    builder.add_integer_field("form", indexed=True, fast=True)
    folder.mkdir()
    # BM25 ties go to the earlier document. One thread and this order make that the more
    # prominent entity, whatever the order of the source's lines.
    writer = tantivy.Index(builder.build(), str(folder)).writer(1_000_000_000, num_threads=1)
    for number, key in database.execute(
        "SELECT number, key FROM forms ORDER BY aliases DESC, length(entity), entity, number"
    ):
        document = tantivy.Document()
        document.add_text("key", key)
        document.add_integer("form", number)
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
