"""The documents and sentences that the command line is given."""

import dataclasses
import logging
import sys
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path
from typing import Any

from factlink.inputs import folders
from factlink.inputs.markdown import without_markdown
from factlink.inputs.pdf import read_pdf
from factlink.inputs.web_page import visible_text
from factlink.inputs.word import OLD_OPENINGS, read_word
from factlink_core.corpus.documents import Document, parse_documents
from factlink_core.errors import FactlinkError
from factlink_core.io import files, formats, tables

logger = logging.getLogger(__name__)

_OPENINGS = {"pdf": (b"%PDF-",), "word": (b"PK\3\4", *OLD_OPENINGS)}
_COLUMNS = {"text": ("text", "sentence", "content", "body"), "id": ("id", "document id")}

_Records = Iterator[tuple[str, dict[str, Any]]]


def list_files(paths: Sequence[Path], texts: Sequence[str], *, packed: bool = True) -> list[Path]:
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
            found += folders.text_files(path, packed=packed)
        else:
            raise FactlinkError(f"{path}: there is no such file. Check the path, or use --text.")
    return found


def read_documents(
    paths: Sequence[Path],
    texts: Sequence[str],
    named: Container[Path],
    on_bytes: Callable[[int], object] = lambda _: None,
) -> Iterator[Document]:
    """Each `--text`, each line of JSON Lines, each row of a table and each other file is one.

    A PDF or Word file that cannot be read stops the run if the user has `named` it. One of a folder
    is reported and left out, so that a scan among hundreds does not hold up the rest.
    """
    for number, text in enumerate(texts, 1):
        yield Document(str(number), files.require_unicode(text, "--text"))
    left_out, inputs = 0, len(paths) + len(texts)
    for path in paths:
        with files.open_bytes(path) as raw:
            if not (kind := _packed_as(path, raw)):
                yield from _from_lines(path, raw, on_bytes, is_alone=inputs == 1)
                continue
            with files.reading(files.label(path)):
                content = raw.read()
        on_bytes(len(content))
        try:
            document = (read_pdf if kind == "pdf" else read_word)(content, files.label(path))
            _require_room(len(document.text), path)
        except FactlinkError as error:
            if path in named or path == files.STDIN or (left_out := left_out + 1) == inputs:
                raise
            logger.warning("Skipping %s", error)
        else:
            yield dataclasses.replace(document, id=_id_of(path))
    if left_out:
        logger.warning("Files that could not be read, and are left out: %d.", left_out)


def read_sentences(paths: Sequence[Path], texts: Sequence[str]) -> _Records:
    """Each `--text` and each line that is not blank, as a JSON object with its place."""
    yield from (("--text", {"text": text}) for text in texts)
    for path in paths:
        with files.open_bytes(path) as raw:
            if _packed_as(path, raw):
                raise FactlinkError(
                    f"{files.label(path)}: this command reads no PDF or Word file. Save it as "
                    "plain text, with a sentence on each line."
                )
            kind, lines = _tell(path, raw)
            yield from _records(kind, lines, path) or (
                (f"{files.label(path)}:{number}", {"text": line.rstrip("\r\n")})
                for number, line in enumerate(lines, 1)
                if line.strip()
            )


def _packed_as(path: Path, raw: Any) -> str | None:
    """The first bytes count for more than the name. Plain text, too, is named `.doc`."""
    start, named = raw.peek(8), formats.by_name(path)
    by_name = named if named in _OPENINGS and files.suffix(path) != ".doc" else None
    return next((kind for kind, own in _OPENINGS.items() if start.startswith(own)), by_name)


def _from_lines(
    path: Path, raw: Any, on_bytes: Callable[[int], object], *, is_alone: bool
) -> Iterator[Document]:
    def counted(lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            on_bytes(len(line.encode()))
            yield line

    (kind, lines), name = _tell(path, raw), _id_of(path)
    if records := _records(kind, counted(lines), path):
        yield from parse_documents(records, labelled=False, prefix="" if is_alone else f"{name}:")
        return
    text = _whole(lines, path)
    unmarked = without_markdown(text) if kind == "markdown" else ""
    yield Document(name, visible_text(text) if kind == "html" else text, unmarked=unmarked)
    on_bytes(len(text.encode()))


def _tell(path: Path, raw: Any) -> tuple[str, Iterator[str]]:
    return formats.tell(path, files.lines_of(raw, files.label(path)), *folders.FORMATS)


def _id_of(path: Path) -> str:
    return str(path).encode(errors="backslashreplace").decode()


def _records(kind: str, lines: Iterator[str], path: Path) -> _Records | None:
    if kind in formats.TABLES:
        return tables.read_table(lines, files.label(path), _COLUMNS, ["text"])
    return files.parse_records(lines, files.label(path)) if kind == "jsonl" else None


def _whole(lines: Iterator[str], path: Path) -> str:
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        _require_room(size := size + len(line), path)
    return "".join(parts)


def _require_room(characters: int, path: Path) -> None:
    if characters > files.MAX_CHARACTERS:
        raise FactlinkError(
            f"{files.label(path)}: the document is over {files.MAX_CHARACTERS:,} characters. "
            "Split it into several files."
        )
