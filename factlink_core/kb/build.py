"""Building a knowledge base from its sources, into a folder or on the fly."""

import contextlib
import logging
import sqlite3
import weakref
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from factlink_core.corpus.data_folder import find_part, require_part
from factlink_core.errors import FactlinkError
from factlink_core.io import files, scratch
from factlink_core.kb import index
from factlink_core.kb import store as kb
from factlink_core.kb.entries import Entry
from factlink_core.kb.sources import read_sources

logger = logging.getLogger(__name__)

ENTRY = """(
    id TEXT PRIMARY KEY, name TEXT, description TEXT, aliases TEXT, prior INTEGER,
    types TEXT, head_types TEXT, tail_types TEXT, common_noun INTEGER
)"""
TYPES = "CREATE TABLE types (type TEXT PRIMARY KEY, entities INTEGER)"
# The folder is renamed into place when it is complete, so the build needs no journal.
_TABLES = f"""
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -100000;
CREATE TABLE entities {ENTRY};
CREATE TABLE relations {ENTRY};
{TYPES};
CREATE TABLE forms (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    entity TEXT, text TEXT, key TEXT, is_name INTEGER, prominence INTEGER
);
"""


def build_kb(
    sources: Sequence[Path],
    relations: Path | None,
    output: Path,
    *,
    overwrite: bool = False,
    min_prior: int = 0,
) -> kb.KnowledgeBase:
    """Streams the sources into `output`, which is left as it was if anything fails."""
    _require_room(output, overwrite)
    with files.replacing_folder(output, overwrite=overwrite) as folder:
        _write(folder, sources, relations, min_prior, f"{output}: writing failed")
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
    return _temporary_kb([source], relations)


def empty_kb() -> kb.KnowledgeBase:
    return _temporary_kb([], None)


def _temporary_kb(sources: Sequence[Path], relations: Path | None) -> kb.KnowledgeBase:
    with contextlib.ExitStack() as cleanup:
        folder = cleanup.enter_context(scratch.temporary_folder())
        name = sources[0] if sources else "An empty knowledge base"
        _write(folder, sources, relations, 0, f"{name}: indexing it in {folder.parents[1]} failed")
        built = kb.KnowledgeBase(folder)
        weakref.finalize(built, cleanup.pop_all().close)
    return built


def _require_room(output: Path, overwrite: bool) -> None:
    if files.is_vacant(output):
        return
    own = {kb.MANIFEST, kb.DATABASE, f"{kb.DATABASE}-journal", kb.INDEX, kb.LOCK}
    if not kb.is_built(output) or files.listing(output) - own:
        raise FactlinkError(f"{output}: other files are already there. Choose a new folder.")
    if not overwrite:
        raise FactlinkError(
            f"{output}: a knowledge base is already there. "
            "Choose a new folder, or replace it with --overwrite."
        )


def store(database: sqlite3.Connection, table: str, place: str, entry: Entry) -> bool:
    """Inserts the entry, and says whether it is new. One that repeats an earlier one is not."""
    row = kb.row_of(entry)
    if database.execute(f"INSERT OR IGNORE INTO {table} VALUES (?,?,?,?,?,?,?,?,?)", row).rowcount:
        return True
    if database.execute(f"SELECT * FROM {table} WHERE id = ?", row[:1]).fetchone() != row:
        raise FactlinkError(
            f'{place}: the id "{entry.id}" was given before, with other content. '
            "Merge the two lines, or change one id."
        )
    return False


def store_forms(database: sqlite3.Connection, table: str) -> None:
    """Numbers the forms of the table's entities, the most prominent first.

    BM25 ties go to the earlier form, which is so the same whatever the order of the source's lines.
    """
    order = "coalesce(prior, json_array_length(aliases)) DESC, length(id), id"
    entities = map(kb.entry_of, database.execute(f"SELECT * FROM {table} ORDER BY {order}"))
    forms = (form for entity in entities for form in kb.forms_of(entity))
    database.executemany("INSERT INTO forms VALUES (NULL, ?, ?, ?, ?, ?)", forms)


def count_types(database: sqlite3.Connection, counts: Counter[str]) -> None:
    """Adds to the number of entities of each type."""
    if counts:
        added = "ON CONFLICT (type) DO UPDATE SET entities = entities + excluded.entities"
        database.executemany(f"INSERT INTO types VALUES (?, ?) {added}", counts.items())


def _write(
    folder: Path, sources: Sequence[Path], relations: Path | None, min_prior: int, failure: str
) -> None:
    try:
        with contextlib.closing(sqlite3.connect(folder / kb.DATABASE)) as database:
            _fill(database, sources, relations, min_prior)
            (folder / kb.INDEX).mkdir()
            index.make_index(database, folder / kb.INDEX)
    except (sqlite3.Error, ValueError) as error:  # tantivy raises ValueError.
        cause = str(error).replace(str(folder), "")
        raise FactlinkError(f"{failure} ({cause}). Check that disk, and TMPDIR's.") from error
    index.share(folder / kb.INDEX, like=folder / kb.DATABASE)
    files.write_json(folder / kb.MANIFEST, {"format_version": kb.FORMAT_VERSION})


def _fill(
    database: sqlite3.Connection, sources: Sequence[Path], relations: Path | None, min_prior: int
) -> None:
    database.executescript(_TABLES)
    types = Counter[str]()
    for place, entry, is_relation in read_sources(sources, min_prior, relations=relations or True):
        is_new = store(database, "relations" if is_relation else "entities", place, entry)
        if entry.types and is_new:
            types.update(entry.types)
    count_types(database, types)
    if sources and not database.execute("SELECT 1 FROM entities").fetchone():
        names = ", ".join(map(files.label, sources))
        raise FactlinkError(f"{names}: there is no entity to take from it. Add some.")
    store_forms(database, "entities")
    database.execute(f"CREATE INDEX by_key ON forms (key, {kb.PROMINENT_FIRST}, text, is_name)")
    database.commit()
