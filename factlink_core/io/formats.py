"""Telling a file's format, from its name and its first line."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from factlink_core.io import files

PROSE = "text", "markdown", "html"
TABLES = "csv", "tsv"
RDF = "nt", "nq", "ttl", "trig", "xml"

SUFFIXES = {
    "text": (".txt",),
    "markdown": (".md", ".markdown"),
    "html": (".html", ".htm"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "nt": (".nt",),
    "nq": (".nq",),
    "ttl": (".ttl",),
    "trig": (".trig", ".owl"),
    "xml": (".rdf", ".xml"),
    "binary": (".xlsx", ".xls", ".ods", ".parquet", ".sqlite", ".db", ".zip"),
    "pdf": (".pdf",),
    "word": (".docx", ".docm", ".doc"),
}
_SURE = {
    "wikidata": r'\[\Z|(?=[\[{].*"labels")(?!.*"name")',
    "jsonl": r'\{ *"',
    "xml": r"<[?!]|<rdf:RDF",
    "semeval": r'\d+\s+".*"',
}
"""Openings that count for more than the name, unless that is one of prose."""
_LIKELY = {"html": r"(?i)<!doctype html|<html", "trig": r"(?i)[<#]|_:|@?(prefix|base) "}


def by_name(path: Path) -> str | None:
    return next((key for key, own in SUFFIXES.items() if files.suffix(path) in own), None)


def open_as(path: Path, *accepted: str) -> tuple[str, Iterator[str]]:
    """Which of these formats the file has, and its lines. If nothing tells, it is the last."""
    return tell(path, files.read_lines(path), *accepted)


def tell(path: Path, lines: Iterator[str], *accepted: str) -> tuple[str, Iterator[str]]:
    """The same of a file that is open."""
    ahead, lines = itertools.tee(lines)
    first = next((line.strip() for line in ahead if line.strip()), "")
    named = by_name(path)
    is_data = "text" not in accepted
    guesses = [
        named in PROSE and named,
        *(key for key, opening in _SURE.items() if re.match(opening, first)),
        is_data and not first and "jsonl",  # It alone has no header, so it may be empty.
        named,
        *(key for key, opening in _LIKELY.items() if re.match(opening, first)),
        is_data and first.startswith("{") and "jsonl",
    ]
    return next((str(guess) for guess in guesses if guess in accepted), accepted[-1]), lines
