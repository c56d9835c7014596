"""CSV: a row for each statement."""

import csv
from collections.abc import Iterable
from typing import TextIO

from factlink.exports.facts import Statement
from factlink_core.tables import as_text

_FACT = "head", "head_name", "relation", "relation_name", "tail", "tail_name", "score"
_PLACE = "head_start", "head_end", "tail_start", "tail_end", "sentence"


def write_csv(statements: Iterable[Statement], stream: TextIO, *, merged: bool) -> None:
    """All text is quoted, so that a spreadsheet set to another separator does not split it."""
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["count", *_FACT, "evidence"] if merged else ["document", *_FACT, *_PLACE])
    for statement in statements:
        fact, first = [getattr(statement, key) for key in _FACT], statement.evidence[0]
        row = [first.document, *fact, *first.head_span, *first.tail_span, first.sentence]
        if merged:
            row = [len(statement.evidence), *fact, "\n".join(map(str, statement.evidence))]
        writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in row])
