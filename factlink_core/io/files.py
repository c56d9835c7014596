"""Reading text and JSON Lines with errors that name the line, and writing whole files or none."""

import contextlib
import errno
import io
import json
import os
import re
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from xopen import xopen

from factlink_core.errors import FactlinkError
from factlink_core.io import scratch

STDIN = Path("-")
MAX_CHARACTERS = 200_000_000
"""The most that one line or one plain-text document may hold."""

_COMPRESSED = ".gz", ".bz2", ".xz", ".zst"
_CLUTTER = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.directory")
"""What a file manager puts in each folder that it shows."""
_FULL = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_SURROGATE = re.compile("[\ud800-\udfff]")


def label(path: Path) -> str:
    """What messages call the file."""
    return "standard input" if path == STDIN else str(path)


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSED


def suffix(path: Path) -> str:
    """The extension in lower case, looking through that of a compression."""
    return Path(path.stem if is_compressed(path) else path).suffix.lower()


def identity(file: Path | int) -> tuple[int, int] | None:
    """What all names and descriptors of one regular file or folder share."""
    try:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except OSError:
        return None
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if is_stored else None


def require_unicode(text: str, place: str) -> str:
    """Refuses lone surrogates, which is also what undecodable bytes have become."""
    if _SURROGATE.search(text):
        raise FactlinkError(f"{place}: this is not valid UTF-8 text. Save it as UTF-8.")
    return text


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a plain or compressed file, with their line ends as written."""
    with open_bytes(path) as raw:
        yield from lines_of(raw, label(path))


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """A plain or compressed file as a stream that can `peek` at its start."""
    with contextlib.ExitStack() as stack:
        with reading(label(path)):
            raw: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
            if path != STDIN:
                raw.raw.name = ""  # So that xopen goes by the content: browsers unpack a `.gz`.
            if not re.match(rb"BZh(?!\d)", raw.peek(4)):  # xopen would take this text for bzip2.
                raw = xopen(raw, "rb", threads=0)
            raw.peek(4)
        yield raw


def lines_of(raw: Any, name: str) -> Iterator[str]:
    number, encoding = 0, json.detect_encoding(raw.peek(4)[:4])
    stream = io.TextIOWrapper(raw, encoding, errors="surrogateescape", newline="")
    try:
        with reading(name, lambda: number + 1):
            while line := stream.readline(MAX_CHARACTERS + 1):
                number += 1
                if len(line) > MAX_CHARACTERS:
                    raise FactlinkError(
                        f"{name}:{number}: the line is over {MAX_CHARACTERS:,} characters. "
                        "Split it."
                    )
                yield require_unicode(line, f"{name}:{number}")
    finally:
        if not raw.closed:
            stream.detach()


@contextlib.contextmanager
def reading(name: str, line: Callable[[], int] = lambda: 1) -> Iterator[None]:
    """Gives a fault of the disk or of a decompressor its place and its remedy."""
    try:
        yield
    except FactlinkError:
        raise
    except Exception as error:  # Each decompressor has a class of its own, and no `strerror`.
        if cause := getattr(error, "strerror", None):
            what = "who may read it" if isinstance(error, PermissionError) else "the path"
            raise FactlinkError(f"{name}: {cause}. Check {what}.") from error
        raise FactlinkError(
            f"{name}:{line()}: the file is damaged or cut off ({error}). Get a whole copy."
        ) from error


def numbered(lines: Iterable[str], name: str) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, trimmed, with its `file:line`."""
    for number, line in enumerate(lines, 1):
        if line := line.removeprefix("\ufeff").strip():
            yield f"{name}:{number}", line


def parse_object(line: str, place: str) -> dict[str, Any]:
    """A line of JSON Lines. The case of keys does not count."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "too deep or too long"
        raise FactlinkError(
            f"{place}: not valid JSON ({cause}). Write JSON Lines: one whole object on each "
            "line, with no list around them and no comma between."
        ) from error
    return fields(record, place, "the line")


def parse_records(lines: Iterable[str], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each JSON object with its `file:line`."""
    return ((place, parse_object(line, place)) for place, line in numbered(lines, name))


def read_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects of a JSON Lines file, each with its `file:line`."""
    return parse_records(read_lines(path), label(path))


def fields(value: object, place: str, what: str) -> dict[str, Any]:
    """A JSON object with its keys in lower case. A key that is already so takes precedence."""
    if not isinstance(value, dict):
        raise FactlinkError(f"{place}: {what} is not a JSON object. Write it as {{...}}.")
    return {key.strip().lower(): item for key, item in value.items()} | value


def string_field(record: dict[str, Any], key: str, place: str, *, required: bool = True) -> str:
    """A name or an id, trimmed. Whole numbers count as their digits."""
    value = record.get(key)
    if value is not None and type(value) not in (str, int):
        raise FactlinkError(f'{place}: "{key}" is not a string. Put it in double quotes.')
    text = "" if value is None else require_unicode(str(value), place).strip()
    if required and not text:
        raise FactlinkError(f'{place}: "{key}" is missing or empty. Add it, or remove the line.')
    return text


def read_json(path: Path) -> Any:
    """A JSON file that factlink wrote."""
    try:
        return json.loads("".join(read_lines(path)))
    except ValueError as error:
        raise FactlinkError(f"{path}: the file is damaged ({error}). Restore it.") from error


def read_object(path: Path) -> dict[str, Any]:
    return fields(read_json(path), str(path), "the file")


def write_json(path: Path, value: object, *, indent: int | None = 1) -> None:
    with replacing_file(path) as stream:
        stream.write(json.dumps(value, ensure_ascii=False, indent=indent) + "\n")


def write_records(path: Path, records: Iterable[object]) -> None:
    with replacing_file(path) as stream:
        stream.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Makes the error of a write name `path`, where it would name nothing or a hidden helper."""
    try:
        yield
    except OSError as error:
        hidden = f".{Path(os.path.realpath(path)).name}."
        is_hidden = any(part.startswith(hidden) for part in Path(str(error.filename)).parts)
        if is_hidden or (error.filename is None and error.errno in _FULL):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


@contextlib.contextmanager
def replacing_path(path: Path) -> Iterator[Path]:
    """An empty file that takes the name `path` only once it is complete."""
    with naming(path):
        if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
            yield path
            return
        with scratch.beside(real := path.resolve()) as folder:
            (new := folder / "new").touch()
            if real.exists():
                shutil.copymode(real, new)
            yield new
            new.replace(real)


@contextlib.contextmanager
def replacing_file(path: Path) -> Iterator[TextIO]:
    """The same as a stream of UTF-8 text, which is compressed if the name says so."""
    format_ = path.suffix.lower()[1:] if is_compressed(path) else None
    with (
        replacing_path(path) as own,
        xopen(own, "wt", compresslevel=6, threads=0, newline="", format=format_) as stream,
    ):
        yield stream


@contextlib.contextmanager
def replacing_folder(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """An empty folder that takes the name `path` only once it is complete.

    With `overwrite`, it replaces what is there now. Nothing that arrives later is removed.
    """
    real = path.resolve()
    if real == Path.cwd():
        raise FactlinkError(f"{path}: this is the current folder. Name a new folder inside it.")
    if not overwrite:
        require_vacant(path)
    replaced = _state(real) if overwrite else set()
    with naming(path), scratch.beside(real) as folder:
        (new := folder / "new").mkdir()
        yield new
        if not _swap(new, real, folder / "old", replaced):
            kept = new.rename(real.with_name(folder.stem.removeprefix(".")))
            raise FactlinkError(
                f"{path}: other files arrived there during this run, and are left as they are. "
                f"This run's result is in {kept}. Rename it, or delete it."
            )


def listing(folder: Path) -> set[str]:
    """The names in a folder, but for a file manager's."""
    return {entry.name for entry in folder.iterdir() if not _CLUTTER.fullmatch(entry.name)}


def is_vacant(path: Path) -> bool:
    """Whether a folder can be put at `path` with nothing lost."""
    return not path.exists() or (path.is_dir() and not listing(path))


def require_vacant(path: Path) -> None:
    if not is_vacant(path):
        raise FactlinkError(f"{path}: other files are already there. Choose a new folder.")


def _swap(new: Path, path: Path, old: Path, replaced: set[object]) -> bool:
    """Puts `new` at `path`, unless that holds more than `replaced`."""
    if not _state(path) <= replaced:
        return False
    try:
        if path.exists():
            shutil.copymode(path, new)
            path.rename(old)
        if _state(old) <= replaced:  # Now nothing can arrive there any more.
            new.rename(path)  # It fails if another run's folder has just taken the name.
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise
    finally:
        if new.exists() and old.exists():
            old.rename(path.with_name(f"{old.parent.stem[1:]}.old") if path.exists() else path)
    return not new.exists()


def _state(path: Path) -> set[object]:
    """Each file at or under `path`, as it is now. A reader may make an empty lock file."""
    state: set[object] = set()
    for file in path.rglob("*") if path.is_dir() else [path]:
        with contextlib.suppress(FileNotFoundError):
            status = file.lstat()
            is_lock = file.suffix == ".lock" and not status.st_size
            if not (stat.S_ISDIR(status.st_mode) or is_lock or _CLUTTER.fullmatch(file.name)):
                state.add((file.relative_to(path), status.st_size, status.st_mtime_ns))
    return state
