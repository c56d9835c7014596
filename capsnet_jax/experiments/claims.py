"""The paper's claims, each with its own figure and the one that our trials give."""

from collections.abc import Sequence

import numpy as np

from capsnet_jax.data.scoring import report
from capsnet_jax.data.semeval import is_semeval
from capsnet_jax.experiments import tables
from capsnet_jax.experiments.grid import Trial
from capsnet_jax.experiments.models import BERT, CNN, FIXED_MARGIN, MAX_CNN, NO_ATTENTION
from capsnet_jax.experiments.significance import t_test

Claims = dict[str, tuple[str, str]]
"""By the claim's wording: the paper's figure, and ours with its verdict."""


def check_claims(trials: Sequence[Trial]) -> Claims:
    """Of the trials of one config, with its own first. A lead is in points of F1."""
    main, by_title = trials[0], {trial.model.title: trial for trial in trials}
    last = [trial for trial in trials if trial.model.config.train_on_dev]
    if main.model.title == BERT:
        return _reaches("Over BERT, it matches R-BERT", 89.25, main, last)
    pooling = [trial for trial in trials if trial.model.config.clustering != "capsules"]
    cnn, semeval = by_title[CNN], is_semeval(main.runs[0].results.relations)
    # The claim, the two models, and the lead in the paper on SemEval and on NYT-10.
    leads = [
        ("it leads the best baseline", main, max(pooling, key=_f1), "+2.8", "+3.2"),
        ("its CNN form leads max-pooling", cnn, by_title[MAX_CNN], "+0.6", "+1.0"),
        ("its RNN form leads its CNN form", main, cnn, "+4.1", "+2.8"),
        ("attention helps the routing", main, by_title[NO_ATTENTION], "+0.9", "a higher curve"),
        ("the sliding margin helps", main, by_title[FIXED_MARGIN], "+2.2", "a higher curve"),
    ]
    corpus, claims = "SemEval" if semeval else "NYT-10", Claims()
    if semeval:
        claims |= _reaches("SemEval: F1 of its RNN form", 84.5, main, last)
        claims |= _reaches("SemEval: F1 of its CNN form", 80.4, cnn, [])
    for claim, first, second, on_semeval, on_nyt in leads:
        claims[f"{corpus}: {claim}"] = on_semeval if semeval else on_nyt, _lead(first, second)
    if len(rows := tables.multi_label_rows(main.runs[0].results)):
        best = max(pooling, key=lambda trial: _f1(trial, rows))
        claims[f"{corpus}: it leads where labels are several"] = "+1.3", _lead(main, best, rows)
    return claims


def _reaches(claim: str, target: float, trial: Trial, on_dev: Sequence[Trial]) -> Claims:
    reached = 100 * max(map(_f1, [trial, *on_dev])) >= target
    also = "".join(f", or {tables.percent(_f1(last))} with dev" for last in on_dev)
    verdict = "reached" if reached else "not reached"
    return {claim: (f"{target}", f"{tables.percent(_f1(trial))}{also}: {verdict}")}


def _lead(first: Trial, second: Trial, rows: np.ndarray | None = None) -> str:
    test = t_test(first.results(rows), second.results(rows))
    verdict = "holds" if test.low > 0 else "reversed" if test.high < 0 else "not shown"
    return f"{tables.interval(test)}: {verdict}"


def _f1(trial: Trial, rows: np.ndarray | None = None) -> float:
    return float(np.mean([report(results)["f1"] for results in trial.results(rows)]))
