"""Folders for unfinished work. Each is locked while in use, so that a later run can clear it."""

import contextlib
import glob
import shutil
import sqlite3
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

import filelock

from factlink_core.errors import FactlinkError

_LOCK = "factlink.lock"


@contextlib.contextmanager
def beside(path: Path) -> Iterator[Path]:
    """A hidden folder on the same disk as `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_partial(path.parent, path.name)
    folder = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    folder.mkdir()
    with _holding(folder):
        yield folder


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    """An empty folder that only this user can open."""
    for left in Path(tempfile.gettempdir()).glob("factlink-*.partial"):
        _remove_if_abandoned(left)
    with _holding(folder := Path(tempfile.mkdtemp(".partial", "factlink-"))):
        (folder / "own").mkdir()
        yield folder / "own"


@contextlib.contextmanager
def temporary_database(job: str) -> Iterator[sqlite3.Connection]:
    """For sorting on disk. SQLite's file has no name, so not even a kill leaves it behind."""
    try:
        with contextlib.closing(sqlite3.connect("")) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise FactlinkError(
            f"{job} on disk failed ({error}). Free some space in the temporary folder, or set "
            "TMPDIR to another."
        ) from error


def remove_partial(folder: Path, name: str = "") -> None:
    """Removes what killed writers left in a folder, of one name or of all."""
    for path in folder.glob(f".{glob.escape(name) or '*'}.{'[0-9a-f]' * 8}.partial"):
        _remove_if_abandoned(path)


@contextlib.contextmanager
def _holding(folder: Path) -> Iterator[None]:
    try:
        with filelock.FileLock(folder / _LOCK, thread_local=False):
            (folder / "held").touch()
            yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_if_abandoned(path: Path) -> None:
    """A writer takes the lock before it puts anything else there."""
    with contextlib.suppress(OSError):  # It is locked, gone, or another user's.
        if path.is_symlink() or path.is_file():
            path.unlink()
        elif any(entry.name != _LOCK for entry in path.iterdir()):
            with filelock.FileLock(path / _LOCK).acquire(blocking=False):
                pass
            shutil.rmtree(path)
