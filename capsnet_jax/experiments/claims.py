"""The paper's claims, each with its own figure and the one that our trials give."""

from collections.abc import Sequence

import numpy as np

from capsnet_jax.data.semeval import is_semeval
from capsnet_jax.experiments import tables
from capsnet_jax.experiments.grid import Trial
from capsnet_jax.experiments.models import BERT, CNN, FIXED_MARGIN, MAX_CNN, NO_ATTENTION
from capsnet_jax.experiments.significance import mean_score, t_test

Claims = dict[str, tuple[str, str]]
"""By the claim's wording: the paper's figure, and ours with its verdict."""

_CURVE = "a higher curve"


def check_claims(trials: Sequence[Trial]) -> Claims:
    """Of the trials of one config, with its own first. A lead is in points of F1 or of area."""
    main, by_title = trials[0], {trial.model.title: trial for trial in trials}
    last = next((trial for trial in trials if trial.model.config.train_on_dev), None)
    if main.model.title == BERT:
        return {"Over BERT, it matches R-BERT's F1": _reaches(89.25, main, last)}
    baselines = [trial for trial in trials if trial.model.config.clustering != "capsules"]
    cnn, max_cnn = by_title[CNN], [by_title[MAX_CNN]]
    plain, fixed = by_title[NO_ATTENTION], by_title[FIXED_MARGIN]
    if is_semeval(main.runs[0].results.relations):
        corpus = "SemEval"
        claims = {
            "F1 of its RNN form": _reaches(84.5, main, last),
            "F1 of its CNN form": _reaches(80.4, cnn),
            "it leads the best baseline": ("+2.8", _lead(main, baselines)),
            "its CNN form leads max-pooling": ("+0.6", _lead(cnn, max_cnn)),
            "its RNN form leads its CNN form": ("+4.1", _lead(main, [cnn])),
            "attention helps the routing": ("+0.9", _lead(main, [plain])),
            "the sliding margin helps": ("+2.2", _lead(main, [fixed])),
            "it leads the baselines with no attention": ("+1.9", _lead(plain, baselines)),
            "it leads the baselines with a fixed margin": ("+0.6", _lead(fixed, baselines)),
        }
    else:
        corpus = "NYT-10"
        claims = {
            "it leads the best baseline": ("+3.2", _lead(main, baselines)),
            "it leads the best baseline in PR area": ("+7", _lead(main, baselines, "pr_area")),
            "its CNN form leads max-pooling": ("+1.0", _lead(cnn, max_cnn)),
            "its RNN form leads its CNN form": ("+2.8", _lead(main, [cnn])),
            "attention raises the PR area": (_CURVE, _lead(main, [plain], "pr_area")),
            "the sliding margin raises the PR area": (_CURVE, _lead(main, [fixed], "pr_area")),
        }
        if len(rows := tables.multi_label_rows(main.runs[0].results)):
            claims["it leads where labels are several"] = "+1.3", _lead(main, baselines, rows=rows)
    return {f"{corpus}: {claim}": figures for claim, figures in claims.items()}


def _reaches(target: float, trial: Trial, on_dev: Trial | None = None) -> tuple[str, str]:
    """The run on train and dev decides, whichever scores higher: the paper trains on both."""
    f1 = mean_score((on_dev or trial).results())
    verdict = "reached" if 100 * f1 >= target else "not reached"
    without = f" ({tables.percent(mean_score(trial.results()))} without dev)" if on_dev else ""
    return f"{target}", f"{tables.percent(f1)}{without}: {verdict}"


def _lead(
    trial: Trial, rivals: Sequence[Trial], measure: str = "f1", rows: np.ndarray | None = None
) -> str:
    """Over the best of the rivals."""
    best = max((rival.results(rows) for rival in rivals), key=lambda r: mean_score(r, measure))
    test = t_test(trial.results(rows), best, measure)
    return f"{tables.interval(test)}: {test.verdict}{' (one seed)' if len(best) == 1 else ''}"
