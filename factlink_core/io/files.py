"""Reading text and JSON Lines with errors that name the line, and writing whole files or none."""

import bz2
import contextlib
import glob
import gzip
import io
import itertools
import json
import re
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from factlink_core.errors import FactlinkError

STDIN = Path("-")
JSON_SUFFIXES = ".jsonl", ".ndjson", ".json"
MAX_CHARACTERS = 200_000_000
"""The most that one line or one plain-text document may hold."""

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
_SURROGATE = re.compile("[\ud800-\udfff]")


def label(path: Path) -> str:
    """What messages call the file."""
    return "standard input" if path == STDIN else str(path)


def suffix(path: Path) -> str:
    """The extension in lower case, looking through `.gz` and `.bz2`."""
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".bz2")).suffix


def require_unicode(text: str, place: str) -> str:
    """Refuses lone surrogates, which is also what undecodable bytes have become."""
    if _SURROGATE.search(text):
        raise FactlinkError(f"{place}: this is not valid UTF-8 text. Save it as UTF-8.")
    return text


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a plain or compressed file, with their line ends as written."""
    name, number = label(path), 0
    try:
        with contextlib.ExitStack() as stack:
            raw: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
            if raw.peek(2).startswith(b"\x1f\x8b"):
                raw = stack.enter_context(gzip.open(raw))
            elif re.match(rb"BZh\d(1AY&SY|\x17rE8P)", raw.peek(10)):
                raw = stack.enter_context(bz2.open(raw))
            encoding = json.detect_encoding(raw.peek(4)[:4])
            stream = io.TextIOWrapper(raw, encoding, errors="surrogateescape", newline="")
            stack.callback(stream.detach)
            while line := stream.readline(MAX_CHARACTERS + 1):
                number += 1
                if len(line) > MAX_CHARACTERS:
                    raise FactlinkError(
                        f"{name}:{number}: the line is over {MAX_CHARACTERS:,} characters. "
                        "Split it."
                    )
                yield require_unicode(line, f"{name}:{number}")
    except (EOFError, OSError, zlib.error, UnicodeError) as error:
        if isinstance(error, OSError) and error.strerror:  # The decompressors' errors have none.
            raise FactlinkError(f"{name}: {error.strerror}. Check the path.") from error
        raise FactlinkError(
            f"{name}:{number + 1}: the file is damaged or cut off ({error}). Get a whole copy."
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


def sniff(path: Path) -> tuple[str, Iterator[str]]:
    """The first line that is not blank, and all the lines."""
    ahead, lines = itertools.tee(read_lines(path))
    return next((line.strip() for line in ahead if line.strip()), ""), lines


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


def _scratch_name(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


@contextlib.contextmanager
def replacing_path(path: Path) -> Iterator[Path]:
    """An empty file that takes the name `path` only once it is complete."""
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        yield path
        return
    path = path.resolve()
    scratch = _scratch_name(path)
    try:
        scratch.touch()
        if path.exists():
            shutil.copymode(path, scratch)
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing_file(path: Path) -> Iterator[TextIO]:
    """The same as a stream of UTF-8 text, which is compressed if the name says so."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    with replacing_path(path) as own, opener(own, "wt", encoding="utf-8", newline="") as stream:
        yield stream


@contextlib.contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """An empty folder that takes the name `path`, and its place, only once it is complete."""
    if path.resolve() == Path.cwd():
        raise FactlinkError(f"{path}: this is the current folder. Name a new folder inside it.")
    path = path.resolve()
    scratch, old = _scratch_name(path), _scratch_name(path)
    scratch.mkdir()
    try:
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
            path.rename(old)
        scratch.rename(path)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def remove_partial(folder: Path, name: str = "") -> None:
    """Removes what killed writers left in a folder, of one name or all. None may be at work."""
    for path in folder.glob(f".{glob.escape(name) or '*'}.????????.partial"):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def is_vacant(path: Path) -> bool:
    """Whether a folder can be put at `path` with nothing lost."""
    return not path.exists() or (path.is_dir() and not any(path.iterdir()))
