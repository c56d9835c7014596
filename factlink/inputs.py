"""The documents and sentences that the command line is given."""

import logging
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from factlink_core import files
from factlink_core.corpus import Document, parse_documents
from factlink_core.errors import FactlinkError

logger = logging.getLogger(__name__)

_RECORDS = ".jsonl", ".ndjson", ".json"
_PLAIN = ".txt", ".md"


def list_files(paths: Sequence[Path], texts: Sequence[str]) -> list[Path]:
    """Each file, checked to exist. With neither paths nor texts, standard input."""
    if not paths and not texts:
        if sys.stdin.isatty():
            raise FactlinkError('There is no text. Give a file, --text="...", or a pipe.')
        return [files.STDIN]
    found = []
    for path in paths:
        if path == files.STDIN or (path.exists() and not path.is_dir()):
            found.append(path)
        elif path.is_dir():
            found += _readable(path)
        else:
            raise FactlinkError(f"{path}: there is no such file. Check the path, or use --text.")
    return found


def read_documents(paths: Sequence[Path], texts: Sequence[str]) -> Iterator[Document]:
    """Each `--text`, each line of JSON Lines and each plain file is one document."""
    for number, text in enumerate(texts, 1):
        yield Document(str(number), files.require_unicode(text, "--text"))
    for path in paths:
        is_records, lines = _open(path)
        if is_records:
            records = files.parse_records(lines, files.label(path))
            yield from parse_documents(records, labelled=False)
        else:
            name = str(path).encode(errors="backslashreplace").decode()
            yield Document(name, _whole(lines, path))


def read_sentences(
    paths: Sequence[Path], texts: Sequence[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each `--text` and each line that is not blank, as a JSON object with its place."""
    yield from (("--text", {"text": text}) for text in texts)
    for path in paths:
        is_records, lines = _open(path)
        if is_records:
            yield from files.parse_records(lines, files.label(path))
            continue
        for number, line in enumerate(lines, 1):
            if line.strip():
                yield f"{files.label(path)}:{number}", {"text": line.rstrip("\r\n")}


def _open(path: Path) -> tuple[bool, Iterator[str]]:
    """Whether the file is JSON Lines, and its lines. The name decides or, failing that, a `{"`."""
    first, lines = files.sniff(path)
    if files.suffix(path) in _RECORDS + _PLAIN:
        return files.suffix(path) in _RECORDS, lines
    return first.replace(" ", "").startswith('{"'), lines


def _whole(lines: Iterator[str], path: Path) -> str:
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        if (size := size + len(line)) > files.MAX_CHARACTERS:
            raise FactlinkError(
                f"{files.label(path)}: the document is over {files.MAX_CHARACTERS:,} characters. "
                "Split it into several files."
            )
    return "".join(parts)


def _readable(folder: Path) -> list[Path]:
    """The text files under a folder, by name. The others are reported."""
    kinds = ", ".join(_PLAIN + _RECORDS)
    found: list[Path] = []
    skipped: list[Path] = []
    for path in _walk(folder, set()):
        (found if files.suffix(path) in _RECORDS + _PLAIN else skipped).append(path)
    if skipped:
        logger.warning("Skipping %d files that are not %s: %s ...", len(skipped), kinds, skipped[0])
    if not found:
        raise FactlinkError(f"{folder}: holds no file that ends in {kinds}. Check the path.")
    return found


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Follows links, but into no folder twice. Hidden files are not the user's text."""
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in visited:
            yield from _walk(path, visited)
