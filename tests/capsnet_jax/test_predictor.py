import dataclasses

import numpy as np
import pytest

from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.predictor import Predictor


@pytest.mark.parametrize(("single", "expected"), [(False, [1, 1, 0, 0]), (True, [0, 1, 0, 0])])
def test_every_relation_above_the_boundary_or_only_the_best(capsnet_run, single, expected):
    trained = TrainedCapsNet.load(capsnet_run)
    config = dataclasses.replace(trained.config, single_label=single)
    predictor = Predictor(dataclasses.replace(trained, config=config, threshold=0.5))
    assert predictor.decide(np.array([[0.6, 0.7], [0.4, 0.1]])).ravel().tolist() == expected
