"""Aligned columns for a terminal."""

from collections.abc import Iterable
from typing import TextIO

from factlink.exports.facts import Statement, shown_score, tail_note
from factlink.exports.writers import format_table

_ROWS = 200
"""How many rows are aligned together, so that a table streams."""


def write_table(statements: Iterable[Statement], stream: TextIO) -> None:
    """A statement's further evidence has rows of its own, with the fact left blank."""
    rows = (
        (
            str(evidence.document),
            f"{s.head_name} ({s.head})" * (number == 0),
            f"{s.relation_name} ({s.relation})" * (number == 0),
            f"{s.tail_name} ({tail_note(s)})" * (number == 0),
            shown_score(evidence.score),
            evidence.spans,
        )
        for s in statements
        for number, evidence in enumerate(s.evidence)
    )
    block = [("document", "head", "relation", "tail", "score", "spans")]
    try:
        for row in rows:
            block.append(row)
            if len(block) > _ROWS:
                full, block = block, []
                stream.write(format_table(full))
    finally:  # The rows before a fault in the input are results too.
        stream.write(format_table(block))
