"""CSV and TSV: a row for each statement."""

import csv
from collections.abc import Iterable
from typing import Any, TextIO

from factlink.exports.facts import Statement
from factlink_core.io.tables import as_text

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel does not read a file as UTF-8."""
_FACT = "head", "head_name", "relation", "relation_name", "tail", "tail_name", "score"
COLUMNS = "document", *_FACT, "head_start", "head_end", "tail_start", "tail_end", "sentence"


def write_csv(
    statements: Iterable[Statement], stream: TextIO, separator: str, *, merged: bool
) -> None:
    """All text is quoted, so that a spreadsheet set to another separator does not split it."""
    writer = csv.writer(stream, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["count", *_FACT, "evidence"] if merged else COLUMNS)
    for row in map(_merged_row if merged else row_of, statements):
        writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in row])


def row_of(statement: Statement) -> list[Any]:
    fact, (evidence,) = [getattr(statement, key) for key in _FACT], statement.evidence
    return [evidence.document, *fact, *evidence.head_span, *evidence.tail_span, evidence.sentence]


def _merged_row(statement: Statement) -> list[Any]:
    fact = [getattr(statement, key) for key in _FACT]
    return [len(statement.evidence), *fact, "\n".join(map(str, statement.evidence))]
