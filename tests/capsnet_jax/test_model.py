import dataclasses
import json

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from capsnet_jax.batches import pad, pair_words
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.data.datasets import read_splits
from capsnet_jax.data.pairs import Pair, parse_marked
from capsnet_jax.evaluation import report
from capsnet_jax.experiments.grid import VARIANTS
from capsnet_jax.predictor import Predictor
from capsnet_jax.trained import TrainedCapsNet


def test_the_papers_example_of_tokens_and_distances():
    pair = parse_marked("<e1>Arthur Lee</e1> was born in <e2>Memphis</e2>.", "")
    words, distances = pair_words(pair, CapsNetConfig())
    assert words == ["arthur_lee", "was", "born", "in", "memphis", "."]
    assert distances[2].tolist() == [2, -2]


@given(st.integers(0, 299), st.integers(0, 299), st.integers(1, 3), st.booleans())
def test_a_window_holds_both_entities(head, tail, size, markers):
    pair = Pair("w " * 310, (2 * head, 2 * (head + size) - 1), (2 * tail, 2 * tail + 1))
    words, distances = pair_words(pair, CapsNetConfig(window=16, markers=markers))
    assert len(words) == 16
    assert (distances == 0).any(axis=0).all()


@pytest.mark.parametrize("changes", [changes for _, changes in VARIANTS.values()], ids=VARIANTS)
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


def test_the_saved_model_has_the_dev_score_of_its_run(capsnet_run, toy_data):
    trained = TrainedCapsNet.load(capsnet_run)
    rows = map(json.loads, (capsnet_run / "metrics.jsonl").read_text().splitlines())
    scored = report(Predictor(trained).results(read_splits(toy_data).dev))
    assert scored["f1"] == max(row["dev_f1"] for row in rows) > 0.95
    assert trained.threshold == float(trained.params["B"]) != 0.5


@pytest.mark.parametrize(("single", "expected"), [(False, [1, 1, 0, 0]), (True, [0, 1, 0, 0])])
def test_every_relation_above_the_boundary_or_only_the_best(capsnet_run, single, expected):
    trained = TrainedCapsNet.load(capsnet_run)
    config = dataclasses.replace(trained.config, single_label=single)
    predictor = Predictor(dataclasses.replace(trained, config=config, threshold=0.5))
    assert predictor.decide(np.array([[0.6, 0.7], [0.4, 0.1]])).ravel().tolist() == expected
