"""The claims of BED's paper, each with its own figure and those that the finished rows give."""

from collections.abc import Callable, Sequence
from typing import Any

from capsnet_jax.experiments.significance import Difference
from capsnet_jax.experiments.tables import interval, percent, table

Result = dict[str, Any]

_COLUMNS = {"published": "ours, as published", "small": "ours, tuned (`bed_small`)"}
_NGRAMS = "ngram", "ngram_pretrained", "ngram_beam", "ngram_classifier"
_NOTE = """\
A lead is in points of F1, from one seed, with the 95% interval of a paired t-test over ten folds.
N-gram Attention chooses among only the entities that some split's labels have, and BED among the
whole knowledge base. That favours N-gram Attention in score, size and time."""


def claims_table(results: dict[str, Result]) -> str:
    """A cell is filled only when every row that it needs has finished."""

    def lead(row: str, rivals: Sequence[str], split: str) -> str:
        best = max((results[rival][split] for rival in rivals), key=lambda scores: scores["f1"])
        return _lead(results[row][split], best)

    def recall_lead(row: str) -> str:
        best = max(results[rival]["test"]["recall"] for rival in _NGRAMS)
        return f"{100 * (results[row]['test']['recall'] - best):+.1f}"

    def change_on_new(row: str) -> str:
        return f"{100 * (results[row]['test_new']['f1'] - results[row]['test']['f1']):+.1f}"

    def share(row: str, rival: str, key: str) -> str:
        return f"{results[row][key] / results[rival][key]:.2f}"

    claims: dict[str, tuple[str, Callable[[str], str]]] = {
        "The 64 candidates hold nearly all gold entities of `dev`": (
            "98.16",
            lambda row: percent(results[row]["candidates"]["entities"]),
        ),
        "It leads the pipeline on `test`": ("+45.9", lambda row: lead(row, ["pipeline"], "test")),
        "It leads the best N-gram Attention on `test`": (
            "+8.2",
            lambda row: lead(row, _NGRAMS, "test"),
        ),
        "Its recall is the highest there": ("+14.2", recall_lead),
        "It leads on another style of text, `test_news`": (
            "+4.3",
            lambda row: lead(row, _NGRAMS, "test_news"),
        ),
        "It leads on new entities, `test_new`": (
            "+11.9",
            lambda row: lead(row, _NGRAMS, "test_new"),
        ),
        "Its F1 hardly falls from `test` to `test_new`": ("-0.9", change_on_new),
        "Descriptions help on `test`": (
            "not measured",
            lambda row: lead(row, [f"{row}_names"], "test"),
        ),
        "Descriptions help on `test_new`": (
            "not measured",
            lambda row: lead(row, [f"{row}_names"], "test_new"),
        ),
        "Its parameters, as a share of N-gram Attention's": (
            "0.2",
            lambda row: share(row, "ngram", "parameters"),
        ),
        "Its CPU time, as a share of that with the triple classifier": (
            "0.2, on a GPU",
            lambda row: share(row, "ngram_classifier", "cpu_ms"),
        ),
    }
    rows = [
        {"claim": claim, "the paper": theirs}
        | {title: _cell(ours, row) for row, title in _COLUMNS.items()}
        for claim, (theirs, ours) in claims.items()
    ]
    return f"### The claims\n\n{table(rows)}\n\n{_NOTE}\n"


def _cell(ours: Callable[[str], str], row: str) -> str:
    try:
        return ours(row)
    except KeyError:
        return "not run"


def _lead(first: Result, second: Result) -> str:
    by_fold = [a - b for a, b in zip(first["folds"], second["folds"], strict=True)]
    test = Difference.of(first["f1"] - second["f1"], [by_fold])
    return f"{interval(test)}: {test.verdict}"
