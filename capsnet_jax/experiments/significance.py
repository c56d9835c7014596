"""Whether one model's lead is more than the luck of its seeds and of the test split."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import scipy.stats

from capsnet_jax.data.scoring import Results, report

FOLDS = 10


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    p_value: float

    @classmethod
    def of(cls, mean: float, samples: Sequence[Sequence[float]]) -> Self:
        """With the 95% interval. Its variance is the sum of those of the samples' means.

        The degrees of freedom are Satterthwaite's. A sample of one adds nothing.
        """
        samples = [sample for sample in samples if len(sample) > 1]
        variances = np.array([np.var(sample, ddof=1) / len(sample) for sample in samples])
        if (error := float(np.sqrt(variances.sum()))) < 1e-12:
            return cls(mean, mean, mean, float(abs(mean) < 1e-12))
        t = scipy.stats.t(error**4 / np.sum(variances**2 / [len(sample) - 1 for sample in samples]))
        reach = float(t.ppf(0.975)) * error
        return cls(mean, mean - reach, mean + reach, float(2 * t.sf(abs(mean) / error)))

    @property
    def verdict(self) -> str:
        """On the claim that the difference is positive."""
        return "holds" if self.low > 0 else "reversed" if self.high < 0 else "not shown"


def t_test(first: Sequence[Results], second: Sequence[Results], measure: str = "f1") -> Difference:
    """The difference in mean score of two models, each given by its seeds.

    Three things vary: each model's score over its seeds, and the paired difference over ten folds
    of the test split. One seed tells nothing of seeds, and leaves only the folds.
    """
    # Sentences about one entity pair are alike, so they share a fold.
    groups = first[0].group
    fold_of = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % FOLDS
    folds = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
    a, b = ([report(results)[measure] for results in seeds] for seeds in (first, second))
    by_fold = [
        mean_score([results.subset(rows) for results in first], measure)
        - mean_score([results.subset(rows) for results in second], measure)
        for rows in folds
    ]
    return Difference.of(float(np.mean(a) - np.mean(b)), [a, b, by_fold])


def mean_score(seeds: Sequence[Results], measure: str = "f1") -> float:
    return float(np.mean([report(results)[measure] for results in seeds]))
