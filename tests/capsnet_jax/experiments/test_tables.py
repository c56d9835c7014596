import numpy as np

from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.scoring import Results
from capsnet_jax.experiments.tables import paired_test

PAIRS = [Pair("ab", (0, 1), (1, 2), frozenset("r"), (str(n), "t")) for n in range(2000)]


def results(scores):
    return Results.of(PAIRS, ["r", "s"], scores, scores > 0.5)


def test_the_paired_test_tells_a_real_gain_from_noise():
    rng = np.random.default_rng(0)
    good, twin, bad = (
        results(np.where(rng.random((2000, 1)) < rate, [1.0, 0], [0, 1]))
        for rate in (0.9, 0.9, 0.7)
    )
    gain, noise = paired_test(good, bad), paired_test(good, twin)
    assert gain.low < 0.2 < gain.high and gain.p_value < 1e-4
    assert noise.low < 0 < noise.high
