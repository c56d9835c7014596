"""The text files under a folder. What factlink itself wrote there is not text."""

import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path

from factlink_core.errors import FactlinkError
from factlink_core.io import files, formats

logger = logging.getLogger(__name__)

FORMATS = "jsonl", *formats.TABLES, "markdown", "html", "text"


def text_files(folder: Path) -> list[Path]:
    """By name. The other files are reported."""
    kinds = ", ".join(suffix for format_ in FORMATS for suffix in formats.SUFFIXES[format_])
    outputs: list[Path] = []
    found = list(walk(folder, outputs))
    if outputs:
        logger.info("Skipping the output of an earlier run: %s", ", ".join(map(str, outputs)))
    if skipped := [path for path in found if not is_text(path)]:
        logger.warning("Skipping %d files that are not %s: %s ...", len(skipped), kinds, skipped[0])
    if len(skipped) == len(found):
        raise FactlinkError(f"{folder}: holds no file that ends in {kinds}. Check the path.")
    return list(filter(is_text, found))


def is_text(path: Path) -> bool:
    return formats.by_name(path) in FORMATS


def walk(top: Path, outputs: list[Path] | None = None) -> Iterator[Path]:
    """Follows links, but into no folder twice. Hidden files and `outputs` are left out."""
    visited = set()

    def under(folder: Path) -> Iterator[Path]:
        visited.add(folder.resolve())
        for path in sorted(folder.iterdir()):
            if path.name.startswith("."):
                continue
            if _note(path).is_file() and files.read_json(_note(path)) == _digest(path):
                if outputs is not None:
                    outputs.append(path)
            elif not path.is_dir():
                yield path
            elif path.resolve() not in visited:
                yield from under(path)

    return under(top)


def note_as_output(path: Path) -> None:
    """The note on a file holds until the file is changed, and so becomes the user's."""
    files.write_json(_note(path), _digest(path))


def _note(path: Path) -> Path:
    return path.with_name(f".{path.name}.factlink")


def _digest(path: Path) -> str:
    if not path.is_file():
        return "folder"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
