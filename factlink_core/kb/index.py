"""The BM25 index of a knowledge base's forms: writing it, and opening it wherever it lies."""

import contextlib
import logging
import os
import shutil
import sqlite3
import time
from pathlib import Path

import tantivy

from factlink_core.io import scratch

logger = logging.getLogger(__name__)

_META, _MANAGED, _LOCK = "meta.json", ".managed.json", ".tantivy-meta.lock"
_MODULUS, _SCRAMBLE = 2**40, 0x9E3779B97F
_UNSCRAMBLE = pow(_SCRAMBLE, -1, _MODULUS)


def make_index(database: sqlite3.Connection, folder: Path | None) -> tantivy.Index:
    """Of all the forms, in an empty folder or else in memory."""
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("key", tokenizer_name="whitespace", index_option="freq")
    builder.add_integer_field("form", indexed=True)
    builder.add_integer_field("scrambled", fast=True)
    index = tantivy.Index(builder.build(), str(folder) if folder else None)
    writer = index.writer(1_000_000_000, num_threads=1)
    index_forms(database, writer, after=0)
    writer.wait_merging_threads()
    return index


def index_forms(database: sqlite3.Connection, writer: tantivy.IndexWriter, after: int) -> None:
    """Indexes the forms with a higher number, and commits. One thread keeps their order."""
    query = "SELECT number, key FROM forms WHERE number > ? ORDER BY number"
    for number, key in database.execute(query, [after]):
        document = tantivy.Document()
        document.add_text("key", key)
        document.add_integer("form", number)
        document.add_integer("scrambled", number * _SCRAMBLE % _MODULUS)
        writer.add_document(document)
    writer.commit()


def unscrambled(stored: int) -> int:
    """A form's number, from what the index stores.

    tantivy packs rising numbers in a way that takes milliseconds to open for millions of forms,
    and it opens them for each query. Scattered numbers it reads directly.
    """
    return stored * _UNSCRAMBLE % _MODULUS


def share(folder: Path, like: Path) -> None:
    """tantivy writes two files anew at each commit, for their owner alone, whatever the umask."""
    for name in (_META, _MANAGED):
        with contextlib.suppress(OSError):  # Another user wrote it, or the disk has no modes.
            shutil.copymode(like, folder / name)


def open_index(database: sqlite3.Connection, folder: Path) -> tantivy.Index:
    """The index as it is now. Of one that this user cannot read, the forms are indexed again."""
    needed = (folder / _LOCK, os.W_OK), (folder / _META, os.R_OK)
    if all(os.access(*pair) for pair in needed) or not folder.is_dir():
        return _loaded(tantivy.Index.open(str(folder)))
    for pause in (0, 0.05, 0.2):  # An update may be between a commit and `share`.
        time.sleep(pause)
        try:
            return _open_through_links(folder)
        except (OSError, ValueError) as error:  # tantivy raises ValueError.
            cause = getattr(error, "strerror", None) or error
            remedy = "check TMPDIR, and that the folder is whole"
            if isinstance(error, PermissionError):
                remedy = "have its owner run `chmod -R a+rX` on it"
    message = "%s cannot be opened in place (%s), so the names are indexed in memory on each run."
    logger.warning(f"{message} To save that time, %s.", folder, cause, remedy)
    return _loaded(make_index(database, None))


def _open_through_links(folder: Path) -> tantivy.Index:
    """tantivy locks a file of the folder to open it. Then it has mapped all that it needs."""
    with scratch.temporary_folder() as view:
        shutil.copyfile(folder / _META, view / _META)
        for file in folder.absolute().glob("[!.]*"):
            if file.name != _META:
                (view / file.name).symlink_to(file)
        return _loaded(tantivy.Index.open(str(view)))


def _loaded(index: tantivy.Index) -> tantivy.Index:
    index.config_reader("manual")
    return index
