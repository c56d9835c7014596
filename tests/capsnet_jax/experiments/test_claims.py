import dataclasses
from pathlib import Path

import numpy as np

from capsnet_jax.config import CapsNetConfig
from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.scoring import Results
from capsnet_jax.experiments.claims import check_claims
from capsnet_jax.experiments.grid import Run, Trial
from capsnet_jax.experiments.models import compared_models

SEMEVAL = "Cause-Effect(e1,e2)"


def trial(model, recall, label=SEMEVAL):
    """It finds so many of 1,000 right answers, and scores the rest 0."""
    pairs = [Pair("ab", (0, 1), (1, 2), frozenset([label]), (str(n), "t")) for n in range(1000)]
    scores = (np.arange(1000) < 1000 * recall)[:, None].astype(float)
    return Trial(model, [Run(Path(), Results.of(pairs, [label], scores, scores > 0.5), [])] * 2)


def semeval_claims(recalls, on_dev):
    models = compared_models(CapsNetConfig(single_label=True), "own")
    trials = [trial(model, recalls.get(model.folder, 0.25)) for model in models]
    config = dataclasses.replace(models[0].config, train_on_dev=True)
    return check_claims([*trials, trial(models[0]._replace(title="", config=config), on_dev)])


def test_each_claim_gets_the_verdict_of_its_own_two_models():
    recalls = {"capsnet": 0.6, "capsnet_cnn": 0.7, "dynamic_routing": 0.6, "att_rnn_own": 0.5}
    claims = semeval_claims(recalls, on_dev=0.75)
    assert [(theirs, ours.split()[0], ours.split(": ")[1]) for theirs, ours in claims.values()] == [
        ("84.5", "85.7", "reached"),
        ("80.4", "82.4:", "reached"),
        ("+2.8", "+8.3", "holds"),
        ("+0.6", "+42.4", "holds"),
        ("+4.1", "-7.4", "reversed"),
        ("+0.9", "+0.0", "not shown"),
        ("+2.2", "+35.0", "holds"),
        ("+1.9", "+8.3", "holds"),
        ("+0.6", "-26.7", "reversed"),
    ]


def test_the_test_split_does_not_choose_the_run_that_is_judged():
    _, ours = semeval_claims({"capsnet": 0.75}, on_dev=0.6)["SemEval: F1 of its RNN form"]
    assert ours == "75.0 (85.7 without dev): not reached"


def test_a_claim_about_a_curve_is_judged_by_its_area_and_one_seed_is_named():
    models = compared_models(CapsNetConfig(), "own")
    trials = [trial(model, 0.6 if model.folder == "capsnet" else 0.25, "r") for model in models]
    claims = check_claims([Trial(model, runs[:1]) for model, runs in trials])
    assert claims["NYT-10: it leads the best baseline"][1].startswith("+35.0")
    # Every answer is right, so any order has the whole area.
    assert claims["NYT-10: attention raises the PR area"][1].endswith("not shown (one seed)")
