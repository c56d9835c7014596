"""Whether one model's lead is more than the luck of its seeds and of the test split."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.stats

from capsnet_jax.data.scoring import Results, report

FOLDS = 10


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    p_value: float


def t_test(first: Sequence[Results], second: Sequence[Results]) -> Difference:
    """The difference in mean F1 of two models, each given by its seeds, with the 95% interval.

    Its variance is the sum of three: of each model's mean over its seeds, and of the mean paired
    difference over ten folds of the test split. The degrees of freedom are Satterthwaite's. One
    seed tells nothing of seeds, and leaves only the folds.
    """
    # Sentences about one entity pair are alike, so they share a fold.
    groups = first[0].group
    fold_of = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % FOLDS
    folds = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
    a, b = ([report(results)["f1"] for results in seeds] for seeds in (first, second))
    by_fold = [_mean_f1(first, rows) - _mean_f1(second, rows) for rows in folds]
    samples = [sample for sample in (a, b, by_fold) if len(sample) > 1]
    variances = np.array([np.var(sample, ddof=1) / len(sample) for sample in samples])
    mean, error = float(np.mean(a) - np.mean(b)), float(np.sqrt(variances.sum()))
    if error < 1e-12:
        return Difference(mean, mean, mean, float(abs(mean) < 1e-12))
    t = scipy.stats.t(error**4 / np.sum(variances**2 / [len(sample) - 1 for sample in samples]))
    reach = float(t.ppf(0.975)) * error
    return Difference(mean, mean - reach, mean + reach, float(2 * t.sf(abs(mean) / error)))


def _mean_f1(seeds: Sequence[Results], rows: np.ndarray) -> float:
    return float(np.mean([report(results.subset(rows))["f1"] for results in seeds]))
