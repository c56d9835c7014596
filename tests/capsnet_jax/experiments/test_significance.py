import numpy as np
import pytest
import scipy.stats

from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.scoring import Results
from capsnet_jax.experiments.significance import t_test

PAIRS = [Pair("ab", (0, 1), (1, 2), frozenset("r"), (str(n), "t")) for n in range(2000)]


def results(rate, seed=0, pairs=PAIRS):
    scores = np.where(np.random.default_rng(seed).random((2000, 1)) < rate, [1.0, 0], [0, 1])
    return Results.of(pairs, ["r", "s"], scores, scores > 0.5)


def test_it_tells_a_real_gain_from_noise():
    good = [results(0.9, seed) for seed in range(3)]
    gain, noise = t_test(good, [results(0.7, 3)]), t_test(good, [results(0.9, 4)])
    assert gain.low < 0.2 < gain.high and gain.p_value < 1e-4
    assert noise.low < 0 < noise.high


def test_a_lead_within_the_spread_of_the_seeds_is_not_significant():
    steady, scattered = ([results(0.8 + n * step) for n in (-1, 0, 1)] for step in (0, 0.08))
    other = [results(0.75)] * 3
    assert t_test(steady, other).p_value < 1e-4
    assert t_test(scattered, other).mean == pytest.approx(0.05, abs=0.01)
    assert t_test(scattered, other).p_value > 0.2


def test_with_one_fold_it_is_welchs_test_of_the_seeds():
    alike = PAIRS[:1] * 2000
    a, b = ([results(r, pairs=alike) for r in rates] for rates in ([0.8, 0.9, 0.84], [0.7, 0.72]))
    welch = scipy.stats.ttest_ind(*([r.counts.f1 for r in x] for x in (a, b)), equal_var=False)
    assert t_test(a, b)[1:] == pytest.approx((*welch.confidence_interval(), welch.pvalue))


def test_a_model_does_not_differ_from_itself():
    assert t_test([results(0.8)], [results(0.8)]) == (0, 0, 0, 1)
