import dataclasses

import jax
import numpy as np
import pytest

from capsnet_jax.data.datasets import read_splits
from capsnet_jax.experiments.models import BASELINES, NO_ATTENTION, compared_models
from capsnet_jax.task import CapsNetTask
from factlink.inputs.resources import preset_path
from factlink_core.training.config import load_preset


def preset(name):
    return load_preset(preset_path(name))


def baselines(config, kind):
    return {m.title: m.config for m in compared_models(config, kind) if m.title in BASELINES}


@pytest.mark.parametrize(
    ("name", "column"), [("capsnet_paper", (0.5, 0.7, 0.0)), ("capsnet_paper_nyt", (1.0, 0, 1e-4))]
)
def test_the_papers_presets_are_its_table_2_and_nothing_more(name, column):
    config = preset(name)
    sizes = config.batch_size, config.word_width, config.position_width, config.width
    assert (*sizes, config.low_capsule, config.high_capsule) == (50, 50, 5, 256, 16, 16)
    assert (config.iterations, config.gamma, config.learning_rate) == (3, 0.4, 0.001)
    assert (config.absent_weight, config.dropout, config.l2) == column
    changed = {k for k, v in dataclasses.asdict(config).items() if v != getattr(type(config), k)}
    assert changed <= {
        *("absent_weight", "dropout", "l2", "vectors", "candidate_peephole", "single_label"),
        *("window", "context", "warmup", "final_rate", "epochs", "patience"),
    }


def test_baselines_of_their_own_papers_take_nothing_from_a_tuned_preset():
    paper, tuned = preset("capsnet_paper"), preset("capsnet_semeval")
    assert baselines(dataclasses.replace(tuned, epochs=paper.epochs), "own") == baselines(
        paper, "own"
    )
    assert all(c.token_dropout and c.markers for c in baselines(tuned, "same").values())


@pytest.mark.parametrize("kind", ["own", "same"])
def test_baselines_have_a_sigmoid_where_labels_are_several(kind):
    for name, output in (("capsnet_nyt", "sigmoid"), ("capsnet_semeval", "softmax")):
        assert {config.output for config in baselines(preset(name), kind).values()} == {output}


def test_the_ablation_of_a_learnt_query_starts_as_the_same_function(capsnet, toy_data):
    config = dataclasses.replace(capsnet, encoder="cnn", query="learnt", iterations=1)
    ablated = {m.title: m.config for m in compared_models(config, "same")}[NO_ATTENTION]
    losses, key = [], jax.random.key(0)
    for own in (config, ablated):
        task = CapsNetTask(own, read_splits(toy_data))
        batch = task.batch(range(8), np.random.default_rng(0))
        losses.append(float(jax.jit(task.loss)(task.init(key), batch, key)))
    assert losses[0] == pytest.approx(losses[1], rel=1e-5)
