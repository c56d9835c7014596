"""The documents and sentences that the command line is given."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from factlink.cli.progress import ProgressBar
from factlink.inputs import folders
from factlink.inputs.markdown import without_markdown
from factlink.inputs.web_page import visible_text
from factlink_core.corpus.documents import Document, parse_documents
from factlink_core.errors import FactlinkError
from factlink_core.io import files, formats, tables

_COLUMNS = {"text": ("text", "sentence", "content", "body"), "id": ("id", "document id")}

_Records = Iterator[tuple[str, dict[str, Any]]]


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
            found += folders.text_files(path)
        else:
            raise FactlinkError(f"{path}: there is no such file. Check the path, or use --text.")
    return found


def read_documents(
    paths: Sequence[Path], texts: Sequence[str], bar: ProgressBar
) -> Iterator[Document]:
    """Each `--text`, each line of JSON Lines, each row of a table and each other file is one."""

    def counted(lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            bar.update(len(line.encode()))
            yield line

    for number, text in enumerate(texts, 1):
        yield Document(str(number), files.require_unicode(text, "--text"))
    for path in paths:
        kind, lines = formats.open_as(path, *folders.FORMATS)
        name = str(path).encode(errors="backslashreplace").decode()
        if records := _records(kind, counted(lines), path):
            prefix = f"{name}:" if len(paths) + len(texts) > 1 else ""
            yield from parse_documents(records, labelled=False, prefix=prefix)
            continue
        text = _whole(lines, path)
        unmarked = without_markdown(text) if kind == "markdown" else ""
        yield Document(name, visible_text(text) if kind == "html" else text, unmarked=unmarked)
        bar.update(len(text.encode()))


def read_sentences(paths: Sequence[Path], texts: Sequence[str]) -> _Records:
    """Each `--text` and each line that is not blank, as a JSON object with its place."""
    yield from (("--text", {"text": text}) for text in texts)
    for path in paths:
        kind, lines = formats.open_as(path, *folders.FORMATS)
        yield from _records(kind, lines, path) or (
            (f"{files.label(path)}:{number}", {"text": line.rstrip("\r\n")})
            for number, line in enumerate(lines, 1)
            if line.strip()
        )


def _records(kind: str, lines: Iterator[str], path: Path) -> _Records | None:
    if kind in formats.TABLES:
        return tables.read_table(lines, files.label(path), _COLUMNS, ["text"])
    return files.parse_records(lines, files.label(path)) if kind == "jsonl" else None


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
