"""The paper's tables, in Markdown, from the answers of finished runs."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.stats

from capsnet_jax.data.scoring import Results, report
from capsnet_jax.experiments.grid import Run

FOLDS, MULTI_LABEL_SENTENCES = 10, 500


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    p_value: float


def paired_test(first: Results, second: Results) -> Difference:
    """A paired t-test of F1 over ten folds of the test examples, with the 95% interval."""
    folds = np.array_split(np.random.default_rng(0).permutation(len(first.gold)), FOLDS)
    a, b = ([report(r.subset(fold))["f1"] for fold in folds] for r in (first, second))
    test = scipy.stats.ttest_rel(a, b)
    low, high = test.confidence_interval(0.95)
    return Difference(float(np.mean(a) - np.mean(b)), low, high, test.pvalue)


def multi_label_rows(results: Results) -> np.ndarray:
    """Up to 500 test sentences with several labels, the same for every model."""
    rows = np.flatnonzero(results.gold.sum(axis=1) > 1)
    return np.sort(np.random.default_rng(0).permutation(rows)[:MULTI_LABEL_SENTENCES])


def scores_table(runs: Sequence[Run]) -> str:
    rows = []
    for run in runs:
        scored = report(run.results)
        cells = {"model": run.title} | _cells(scored)
        if "entity_pairs" in scored:
            cells |= {f"pair {k}": v for k, v in _cells(scored["entity_pairs"]).items()}
        cells["dev F1"] = f"{100 * max(row['dev_f1'] for row in run.history):.1f}"
        cells["minutes"] = f"{run.history[-1]['seconds'] / 60:.1f}"
        rows.append(cells)
    return _table(rows)


def seeds_table(runs: Sequence[Run]) -> str:
    scores = [100 * report(run.results)["f1"] for run in runs]
    spread = f", standard deviation {np.std(scores, ddof=1):.1f}" if len(runs) > 1 else ""
    return f"{scores_table(runs)}\n\nMean F1 {np.mean(scores):.1f}{spread}."


def multi_label_table(runs: Sequence[Run], rows: np.ndarray) -> str:
    scored = ((run.title, run.results.subset(rows).counts.to_dict()) for run in runs)
    return _table([{"model": title} | _cells(scores) for title, scores in scored])


def significance_table(main: Run, others: Sequence[Run]) -> str:
    tests = ((run.title, paired_test(main.results, run.results)) for run in others)
    return _table(
        [
            {
                "against": title,
                "F1 difference": f"{100 * test.mean:+.1f}",
                "95% interval": f"[{100 * test.low:+.1f}, {100 * test.high:+.1f}]",
                "p": f"{test.p_value:.2g}",
            }
            for title, test in tests
        ]
    )


def case_table(runs: Sequence[Run], row: int) -> str:
    first = runs[0].results
    answers = [("gold", first.gold[row]), *((run.title, run.results.chosen[row]) for run in runs)]
    names = np.array(first.relations)
    return _table(
        [
            {"model": title, "labels": ", ".join(map(code, names[chosen])) or "none"}
            for title, chosen in answers
        ]
    )


def code(text: str) -> str:
    """Text as inline code, so that Markdown gives it no meaning."""
    fence = "`" * (text.count("`") + 1)
    return f"{fence} {' '.join(text.split())} {fence}".replace("|", "\\|")


def _cells(scores: dict[str, Any]) -> dict[str, str]:
    titles = {"precision": "P", "recall": "R", "f1": "F1"}
    cells = {title: f"{100 * scores[key]:.1f}" for key, title in titles.items()}
    return cells | ({"PR area": f"{scores['pr_area']:.3f}"} if "pr_area" in scores else {})


def _table(rows: Sequence[dict[str, str]]) -> str:
    lines: list[Iterable[str]] = [rows[0], ["---"] * len(rows[0]), *(r.values() for r in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
