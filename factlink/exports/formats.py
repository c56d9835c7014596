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
from factlink_core.errors import FactlinkError
from factlink_core.io.formats import by_name
from factlink_core.kb.store import KnowledgeBase

NAMED = "jsonl", "csv", "tsv", "nt", "ttl", "html"
"""The formats that a file's name can ask for."""


def named_format(output: Path | None, *written: str, remedy: str = "") -> str | None:
    """The format that the name stands for, if any. One that is not `written` is refused."""
    named = by_name(output) if output else None
    if named in (None, "text", *written):
        return None if named == "text" else named
    suffixes = ", ".join(f".{format_}" for format_ in written)
    raise FactlinkError(
        f"{output}: this command writes no such file. End the name in {suffixes}{remedy}."
    )


def as_statements(
    documents: Iterable[Document], format_: str, *, merge: bool
) -> Iterable[Statement]:
    """JSON alone has every pair of mentions."""
    single = statements(documents, every_pair=format_ in ("json", "jsonl"))
    return merged(single) if merge else single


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
    facts = as_statements(documents, format_, merge=merge)
    match format_:
        case "jsonl":
            write_jsonl(facts if merge else documents, stream)
        case "table":
            write_table(facts, stream)
        case "csv" | "tsv":
            write_csv(facts, stream, "," if format_ == "csv" else "\t", merged=merge)
        case "html" if merge:
            page.write_statements(facts, stream, kb)
        case "html":
            page.write_documents(documents, stream, kb)
        case _:
            write_rdf(facts, stream, format_, base)
