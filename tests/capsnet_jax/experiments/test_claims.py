import dataclasses
from pathlib import Path

import numpy as np

from capsnet_jax.config import CapsNetConfig
from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.scoring import Results
from capsnet_jax.experiments.claims import check_claims
from capsnet_jax.experiments.grid import Run, Trial
from capsnet_jax.experiments.models import compared_models

LABEL = "Cause-Effect(e1,e2)"
PAIRS = [Pair("ab", (0, 1), (1, 2), frozenset([LABEL]), (str(n), "t")) for n in range(1000)]


def trial(model, recall):
    scores = (np.arange(1000) < 1000 * recall)[:, None].astype(float)
    return Trial(model, [Run(Path(), Results.of(PAIRS, [LABEL], scores, scores > 0.5), [])])


def test_each_claim_gets_the_verdict_of_its_own_two_models():
    recalls = {"capsnet": 0.6, "capsnet_cnn": 0.7, "dynamic_routing": 0.6, "att_rnn_own": 0.5}
    models = compared_models(CapsNetConfig(single_label=True), "own")
    trials = [trial(model, recalls.get(model.folder, 0.25)) for model in models]
    on_dev = dataclasses.replace(models[0].config, train_on_dev=True)
    claims = check_claims([*trials, trial(models[0]._replace(title="", config=on_dev), 0.75)])
    assert claims.pop("SemEval: F1 of its RNN form") == ("84.5", "75.0, or 85.7 with dev: reached")
    assert [(theirs, ours.split()[0], ours.split(": ")[1]) for theirs, ours in claims.values()] == [
        ("80.4", "82.4:", "reached"),
        ("+2.8", "+8.3", "holds"),
        ("+0.6", "+42.4", "holds"),
        ("+4.1", "-7.4", "reversed"),
        ("+0.9", "+0.0", "not shown"),
        ("+2.2", "+35.0", "holds"),
    ]
