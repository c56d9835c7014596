"""Writing results: JSON Lines for programs, and tables for people."""

import contextlib
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from factlink_core.corpus.documents import Document, mention_to_dict
from factlink_core.errors import FactlinkError
from factlink_core.io import files

_PIECE = 100_000
_json = json.JSONEncoder(ensure_ascii=False).encode


@contextlib.contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file that is replaced only once the new one is complete."""
    if path and path.is_dir():
        raise FactlinkError(f"{path}: this is a folder. Give a file's name as --output.")
    if path is None or _is_standard(path):
        yield sys.stdout
        sys.stdout.flush()
    else:
        with files.replacing_file(path) as stream:
            yield stream


def is_replaced(path: Path) -> bool:
    """Whether the output is a file or a folder, and not a pipe, a device or standard output."""
    return not _is_standard(path) and (not path.exists() or files.identity(path) is not None)


def _is_standard(path: Path) -> bool:
    return path == files.STDIN or (path.is_file() and files.identity(path) == files.identity(1))


def write_jsonl(items: Iterable[Any], stream: TextIO) -> None:
    for item in items:
        if isinstance(item, Document) and len(item.text) > _PIECE:
            stream.writelines(_in_pieces(item))
        else:
            stream.write(_json(item.to_dict()) + "\n")


def _in_pieces(document: Document) -> Iterator[str]:
    """The same line, which as one string would take ten times the text's size in memory."""
    yield f'{{"id": {_json(document.id)}, "text": "'
    for start in range(0, len(document.text), _PIECE):
        yield _json(document.text[start : start + _PIECE])[1:-1]
    yield '", "triples": ['
    for number, triple in enumerate(document.triples):
        yield (", " if number else "") + _json(triple.to_dict())
    for number, mention in enumerate(document.mentions):
        yield (", " if number else '], "mentions": [') + _json(mention_to_dict(mention))
    yield "]}\n"


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns. Control characters are spelt out, so that none reaches the terminal."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
