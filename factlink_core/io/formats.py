"""Telling a file's format, from its name and its first line."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from factlink_core.io import files

PROSE = "text", "markdown", "html"
TABLES = "csv", "tsv"
RDF = "nt", "nq", "ttl", "trig", "xml", "jsonld"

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
    "jsonld": (".jsonld",),
    "obo": (".obo",),
}
_SURE = {
    "jsonld": r'[\[\s]*\{\s*("@type".*)?"@(context|graph|id)"',
    "wikidata": r'\[\Z|(?=[\[{].*"labels" *:)(?!.*"name" *:)',
    "obo": r"format-version:|\[(Term|Typedef)\]",
    "geonames": r"\d+(\t[^\t]*){5}\t[A-Z]?\t[A-Z\d]*\t[A-Z]{0,2}(\t[^\t]*){10}\Z",
    "geonames-rdf": r"https?://sws\.geonames\.org/\d+/?\Z",
    "jsonl": r'\{ *"',
    "xml": r"<[?!]|<rdf:RDF",
    "semeval": r'\d+\s+".*"',
}
"""Openings that count for more than the name, unless that is one of prose or JSON-LD."""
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
    if "jsonld" in accepted and first in ("[", "{", "[{", "[ {"):  # It is laid out for reading.
        keys = (re.match(r'[\s{]*"@(context|graph|id)"', line) for line in ahead)
        named = "jsonld" if any(itertools.islice(keys, 20)) else named
    is_data = "text" not in accepted
    guesses = [
        named in (*PROSE, "jsonld") and named,
        *(key for key, opening in _SURE.items() if re.match(opening, first)),
        is_data and not first and "jsonl",  # It alone has no header, so it may be empty.
        named,
        *(key for key, opening in _LIKELY.items() if re.match(opening, first)),
        is_data and first.startswith("{") and "jsonl",
    ]
    return next((str(guess) for guess in guesses if guess in accepted), accepted[-1]), lines
