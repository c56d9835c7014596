"""Choosing a format, and writing in it."""

from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from factlink.exports import page
from factlink.exports.facts import Statement, merged, statements
from factlink.exports.rdf import write_rdf
from factlink.exports.spreadsheet import write_csv
from factlink.exports.table import write_table
from factlink.exports.writers import write_jsonl
from factlink_core.corpus.documents import Document
from factlink_core.io import files
from factlink_core.kb.store import KnowledgeBase

_BY_SUFFIX = {".csv": "csv", ".nt": "nt", ".ttl": "ttl", ".html": "html", ".htm": "html"}


def default_format(output: Path | None, stream: TextIO) -> str:
    named = _BY_SUFFIX.get(files.suffix(output)) if output else None
    return named or ("table" if stream.isatty() else "jsonl")


def as_statements(documents: Iterable[Document], *, merge: bool) -> Iterable[Statement]:
    return merged(statements(documents)) if merge else statements(documents)


def write(
    documents: Iterable[Document],
    stream: TextIO,
    format_: str,
    kb: KnowledgeBase,
    *,
    merge: bool,
    base: str,
) -> None:
    """Any format that is one stream."""
    facts = as_statements(documents, merge=merge)
    match format_:
        case "jsonl":
            write_jsonl(facts if merge else documents, stream)
        case "table":
            write_table(facts, stream)
        case "csv":
            write_csv(facts, stream, merged=merge)
        case "html" if merge:
            page.write_statements(facts, stream, kb)
        case "html":
            page.write_documents(documents, stream, kb)
        case _:
            write_rdf(facts, stream, format_, base)
