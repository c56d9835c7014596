"""CSV and TSV: a row for each statement."""

import csv
import re
from collections.abc import Iterable
from typing import Any, TextIO

from factlink.exports.facts import Statement
from factlink_core.io.tables import as_text

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel does not read a file as UTF-8."""
_FACT = "head", "head_name", "relation", "relation_name", "tail", "tail_name", "score"
_PLACES = "head_start", "head_end", "tail_start", "tail_end"
_VALUE = "tail_type", "tail_unit"
COLUMNS = "document", *_FACT, *_PLACES, "sentence", *_VALUE, "page"
_NEGATIVE = re.compile(r"-\d+(\.\d+)?")


def write_csv(
    statements: Iterable[Statement], stream: TextIO, separator: str, *, merged: bool
) -> None:
    """All text is quoted, so that a spreadsheet set to another separator does not split it."""
    writer = csv.writer(stream, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["count", *_FACT, "evidence", *_VALUE] if merged else COLUMNS)
    for statement in statements:
        number = statement.tail if statement.tail_type == "quantity" else None
        row = _merged_row(statement) if merged else row_of(statement)
        writer.writerow([_guarded(cell, number) for cell in row])


def _guarded(cell: Any, number: str | None) -> Any:
    """A quantity below zero is no formula."""
    is_safe = not isinstance(cell, str) or (cell == number and _NEGATIVE.fullmatch(cell))
    return cell if is_safe else as_text(cell)


def row_of(statement: Statement) -> list[Any]:
    (evidence,) = statement.evidence
    places = *evidence.head_span, *evidence.tail_span
    return [*_row(evidence.document, statement, *places, evidence.sentence), evidence.page]


def _merged_row(statement: Statement) -> list[Any]:
    return _row(len(statement.evidence), statement, "\n".join(map(str, statement.evidence)))


def _row(first: object, statement: Statement, *evidence: object) -> list[Any]:
    fact, value = ([getattr(statement, key) for key in keys] for keys in (_FACT, _VALUE))
    return [first, *fact, *evidence, *value]
