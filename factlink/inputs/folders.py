"""The text files under a folder. What factlink itself wrote there is not text."""

import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path

from factlink_core.errors import FactlinkError
from factlink_core.extras import import_extra
from factlink_core.io import files, formats

logger = logging.getLogger(__name__)

FORMATS = "jsonl", *formats.TABLES, "markdown", "html", "text"
PACKED = {"pdf": "pypdfium2", "word": "docx"}
"""The formats that are not lines of text, each with the module that it needs."""


def text_files(folder: Path, *, packed: bool) -> list[Path]:
    """By name, and PDF and Word files only if `packed`. The other files are reported."""
    wanted = [*FORMATS, *(PACKED if packed else ())]
    kinds = ", ".join(suffix for format_ in wanted for suffix in formats.SUFFIXES[format_])
    outputs: list[Path] = []
    found = list(walk(folder, outputs))
    if outputs:
        logger.info("Skipping the output of an earlier run: %s", ", ".join(map(str, outputs)))
    if skipped := [path for path in found if formats.by_name(path) not in wanted]:
        logger.warning("Skipping %d files that are not %s: %s ...", len(skipped), kinds, skipped[0])
    if len(skipped) == len(found):
        raise FactlinkError(f"{folder}: holds no file that ends in {kinds}. Check the path.")
    return _installed([path for path in found if formats.by_name(path) in wanted], folder)


def _installed(paths: list[Path], folder: Path) -> list[Path]:
    """Without those that need the extra, if that is missing."""
    for format_, module in PACKED.items():
        if own := {path for path in paths if formats.by_name(path) == format_}:
            try:
                import_extra(module, "files", f"{folder}: reading such files as {min(own).name}")
            except FactlinkError as error:
                if not (paths := [path for path in paths if path not in own]):
                    raise
                logger.warning("Skipping %d files. %s", len(own), error)
    return paths


def is_text(path: Path) -> bool:
    return formats.by_name(path) in (*FORMATS, *PACKED)


def walk(top: Path, outputs: list[Path] | None = None) -> Iterator[Path]:
    """Follows links, but into no folder twice. Hidden files and `outputs` are left out."""
    visited = set()

    def under(folder: Path) -> Iterator[Path]:
        visited.add(folder.resolve())
        for path in sorted(folder.iterdir()):
            if path.name.startswith((".", "~$")):  # Word marks an open file with the second.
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
