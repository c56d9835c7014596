"""Printing the scores of `eval` and `score`."""

import json
import sys
from typing import Any

from factlink.exports.writers import format_table


def format_report(report: dict[str, Any]) -> str:
    """Scores as percentages: a row for each group, then the single figures."""
    main = "official macro" if report.get("metric") == "semeval" else "micro"
    groups = {main: report} | {
        title: report[key]
        for key, title in {
            "macro": "macro, by relation",
            "entities": "entities alone",
            "pairs": "pairs, any relation",
            "values": "dates and numbers",
            "spans": "by spans, any ids",
            "mentions": "mentions",
            "links": "mentions with their ids",
            "seen": "facts seen in training",
            "unseen": "facts not seen",
            "lookup": "look-up, no model",
            "entity_pairs": "by entity pair",
        }.items()
        if key in report
    }
    measures = ["precision", "recall", "f1", *(["pr_area"] if "pr_area" in report else [])]
    rows = [[title, *(f"{100 * row[m]:.2f}" for m in measures)] for title, row in groups.items()]
    singles = [
        (title, format(report[key], style))
        for key, title, style in (
            ("documents", "documents", ","),
            ("examples", "examples", ","),
            ("kb_size", "entities in the KB", ","),
            ("candidate_recall", "gold entities among the candidates", ".2%"),
            ("candidate_triple_recall", "gold triples with both entities there", ".2%"),
            ("threshold", "lowest score kept", ".4f"),
        )
        if key in report
    ]
    return format_table([["", *measures], *rows]) + "\n" + format_table(singles)


def print_report(report: dict[str, Any], *, as_json: bool) -> None:
    sys.stdout.write(json.dumps(report) + "\n" if as_json else format_report(report))
