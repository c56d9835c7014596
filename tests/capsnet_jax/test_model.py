import dataclasses

import jax
import numpy as np
import pytest

from capsnet_jax.batches import pad
from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.data.pairs import parse_marked

VARIANTS = [
    {},
    {"routing": "dynamic"},
    {"encoder": "cnn", "query": "learnt", "slot_transforms": True},
    {"encoder": "cnn", "clustering": "max", "hidden": 8, "output": "sigmoid"},
    {"encoder": "rnn", "clustering": "max"},
    {"clustering": "average", "candidate_peephole": True},
    {"clustering": "attention"},
]


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
def test_padding_does_not_change_scores(capsnet_run, changes):
    trained = TrainedCapsNet.load(capsnet_run)
    model = dataclasses.replace(
        trained, config=dataclasses.replace(trained.config, **changes)
    ).model
    short = trained.reader(parse_marked("<e1>Ada Moss</e1> died in <e2>Brill</e2>", ""))
    padded, rng = pad([short], 2), np.random.default_rng(0)
    shapes = jax.eval_shape(model.init, jax.random.key(0), padded)
    variables = jax.tree.map(lambda leaf: rng.normal(0, 0.3, leaf.shape).astype("f"), shapes)
    tight = jax.tree.map(lambda array: array[:1, : len(short.ids)], padded)
    scores = [jax.jit(model.apply)(variables, inputs).scores for inputs in (padded, tight)]
    np.testing.assert_allclose(scores[0][:1], scores[1], atol=1e-6)
    assert np.isfinite(scores[0]).all()


@pytest.mark.parametrize("is_locked", [False, True])
def test_locked_dropout_drops_the_same_units_of_every_token(capsnet_run, is_locked):
    trained = TrainedCapsNet.load(capsnet_run)
    config = dataclasses.replace(trained.config, dropout=0.5, locked_dropout=is_locked)
    pair = trained.reader(parse_marked("<e1>Ada Moss</e1> died in <e2>Brill</e2>", ""))
    _, state = dataclasses.replace(trained, config=config).model.apply(
        {"params": trained.params},
        pad([pair], 1),
        training=True,
        rngs={"dropout": jax.random.key(0)},
        capture_intermediates=True,
    )
    (states,) = state["intermediates"]["Dropout_1"]["__call__"]
    dropped = np.asarray(states)[0, : len(pair.ids)] == 0
    assert dropped.any() and (dropped == dropped[0]).all() == is_locked
