import shutil
from pathlib import Path

import numpy as np
import pytest

from capsnet_jax.data.datasets import read_splits
from capsnet_jax.experiments.grid import Grid, Run
from capsnet_jax.experiments.models import Model
from capsnet_jax.predictor import Predictor


def test_a_finished_run_is_scored_once_on_each_test_split(
    capsnet, capsnet_run, toy_data, tmp_path, monkeypatch
):
    shutil.copytree(capsnet_run, tmp_path / "run_0")
    pairs, scored, score = read_splits(toy_data).dev, [], Predictor.score
    monkeypatch.setattr(Predictor, "score", lambda self, p: scored.append(p) or score(self, p))
    first, again, other = (
        Grid(toy_data, test, tmp_path, 1).train(Model("", "run", capsnet)).results()[0]
        for test in (pairs, pairs, pairs[::-1])
    )
    assert scored == [pairs, pairs[::-1]]
    assert again.counts == first.counts == other.counts and first.counts.f1 > 0.95
    np.testing.assert_array_equal(again.scores, first.scores)


@pytest.mark.parametrize(("scores", "gain"), [([0.1, 0.5, 0.4, 0.7], 0.2), ([0.5, 0.7, 0.6], 0)])
def test_the_late_gain_tells_whether_a_run_has_converged(scores, gain):
    assert Run(Path(), None, [{"dev_f1": f1} for f1 in scores]).late_gain == pytest.approx(gain)
