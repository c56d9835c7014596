"""The paper's tables, in Markdown, from the answers of finished runs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from capsnet_jax.data.scoring import Results, report
from capsnet_jax.experiments.grid import Trial
from capsnet_jax.experiments.significance import Difference, t_test

MULTI_LABEL_SENTENCES = 500


def multi_label_rows(results: Results) -> np.ndarray:
    """Up to 500 test sentences with several labels, the same for every model."""
    rows = np.flatnonzero(results.gold.sum(axis=1) > 1)
    return np.sort(np.random.default_rng(0).permutation(rows)[:MULTI_LABEL_SENTENCES])


def scores_table(trials: Sequence[Trial]) -> str:
    """Means over the seeds."""
    rows = []
    for model, runs in trials:
        scored = [report(run.results) for run in runs]
        cells = {"model": model.title} | _cells(scored)
        if "entity_pairs" in scored[0]:
            by_pair = _cells([scores["entity_pairs"] for scores in scored])
            cells |= {f"pair {title}": cell for title, cell in by_pair.items()}
        if len(runs) > 1:
            cells["F1 of each seed"] = ", ".join(percent(scores["f1"]) for scores in scored)
        dev = {
            "dev F1": percent([run.best["dev_f1"] for run in runs]),
            "gained in the last quarter": percent([run.late_gain for run in runs]),
        }
        cells |= dict.fromkeys(dev, "") if model.config.train_on_dev else dev
        cells["best epoch"] = ", ".join(f"{r.best['epoch']} of {len(r.history)}" for r in runs)
        minutes = np.mean([run.history[-1]["seconds"] for run in runs]) / 60
        cells["minutes a seed"] = f"{minutes:.1f}"
        rows.append(cells)
    return table(rows)


def attention_table(trials: Sequence[Trial]) -> str:
    rows = []
    for model, runs in trials:
        if "dev_alpha_mean" in runs[0].best:
            mean, spread, saturated = (
                np.mean([run.best[f"dev_alpha_{key}"] for run in runs])
                for key in ("mean", "spread", "saturated")
            )
            cells = {"model": model.title, "mean alpha": f"{mean:.2f}"}
            cells["standard deviation in a sentence"] = f"{spread:.2f}"
            rows.append(cells | {"% over 0.99 or under 0.01": percent(saturated)})
    return table(rows)


def multi_label_table(trials: Sequence[Trial], rows: np.ndarray) -> str:
    return table(
        [
            {"model": model.title} | _cells([r.results.subset(rows).counts.to_dict() for r in runs])
            for model, runs in trials
        ]
    )


def significance_table(main: Trial, others: Sequence[Trial]) -> str:
    tests = ((other.model.title, t_test(main.results(), other.results())) for other in others)
    return table(
        [
            {"against": title, "F1 difference and 95% interval": interval(test)}
            | {"p": f"{test.p_value:.2g}"}
            for title, test in tests
        ]
    )


def case_table(trials: Sequence[Trial], row: int) -> str:
    """The first seed's answers."""
    first = trials[0].runs[0].results
    answers = {"gold": first.gold} | {m.title: runs[0].results.chosen for m, runs in trials}
    names = np.array(first.relations)
    return table(
        [
            {"model": title, "labels": ", ".join(map(code, names[chosen[row]])) or "none"}
            for title, chosen in answers.items()
        ]
    )


def code(text: str) -> str:
    """Text as inline code, so that Markdown gives it no meaning."""
    fence = "`" * (text.count("`") + 1)
    return f"{fence} {' '.join(text.split())} {fence}".replace("|", "\\|")


def percent(shares: Any) -> str:
    """Of one share, or of the mean of several."""
    return f"{100 * np.mean(shares):.1f}"


def interval(test: Difference) -> str:
    return f"{100 * test.mean:+.1f} [{100 * test.low:+.1f}, {100 * test.high:+.1f}]"


def table(rows: Sequence[dict[str, str]]) -> str:
    lines: list[Iterable[str]] = [rows[0], ["---"] * len(rows[0]), *(r.values() for r in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cells(seeds: Sequence[dict[str, Any]]) -> dict[str, str]:
    titles = {"precision": "P", "recall": "R", "f1": "F1"}
    cells = {title: percent([scores[key] for scores in seeds]) for key, title in titles.items()}
    if "pr_area" in seeds[0]:
        cells["PR area"] = f"{np.mean([scores['pr_area'] for scores in seeds]):.3f}"
    return cells
