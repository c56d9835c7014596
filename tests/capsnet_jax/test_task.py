import dataclasses
import json
import zipfile

import jax
import numpy as np
import pytest

from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.data.datasets import read_splits
from capsnet_jax.data.pairs import parse_marked
from capsnet_jax.data.scoring import report
from capsnet_jax.predictor import Predictor
from capsnet_jax.task import CapsNetTask, attention_spread, train_capsnet
from factlink.inputs.models import capsnet_for
from factlink.inputs.resources import SAMPLE
from factlink_core.errors import FactlinkError


def test_the_saved_model_has_the_dev_score_of_its_run(capsnet_run, toy_data):
    trained = TrainedCapsNet.load(capsnet_run)
    rows = map(json.loads, (capsnet_run / "metrics.jsonl").read_text().splitlines())
    scored = report(Predictor(trained).results(read_splits(toy_data).dev))
    assert scored["f1"] == max(row["dev_f1"] for row in rows) > 0.95
    assert trained.threshold == float(trained.params["B"]) != 0.5


def test_a_threshold_comes_from_dev_or_from_the_config(capsnet_run, capsnet, toy_data):
    trained, splits = TrainedCapsNet.load(capsnet_run), read_splits(toy_data)

    def evaluate(**changes):
        task = CapsNetTask(dataclasses.replace(capsnet, **changes), splits)
        return task.evaluate(trained.params | {"B": np.float32(0.999)})

    assert evaluate()["f1"] == 0
    assert (tuned := evaluate(tune_threshold=True))["f1"] > 0.95
    assert evaluate(threshold=tuned["threshold"]) == tuned


def test_train_on_dev_adds_its_pairs(capsnet, toy_data):
    splits = read_splits(toy_data)
    task = CapsNetTask(dataclasses.replace(capsnet, train_on_dev=True), splits)
    assert len(task.buckets) == len(splits.train) + len(splits.dev) > len(splits.train)


def test_the_spread_of_attention_is_within_sentences():
    spread = attention_spread([np.array([0.2, 0.6]), np.array([1.0, 1.0])])
    assert list(spread.values()) == pytest.approx([0.7, 0.1, 0.5])


def test_a_learnt_query_tells_tokens_apart(capsnet, toy_data, tmp_path):
    changes = {"query": "learnt", "slot_transforms": None, "feature_dropout": 0.1}
    train_capsnet(dataclasses.replace(capsnet, encoder="cnn", **changes), toy_data, tmp_path)
    last = json.loads((tmp_path / "metrics.jsonl").read_text().splitlines()[-1])
    assert last["dev_f1"] > 0.9
    assert TrainedCapsNet.load(tmp_path).params["W"].ndim == 4
    assert last["dev_alpha_spread"] > 0.05 and last["dev_alpha_saturated"] < 0.2


def test_a_sigmoid_baseline_is_sure_of_both_labels_of_a_pair(capsnet, tmp_path):
    triples = [{"head": "a", "relation": r, "tail": "b"} for r in ("born", "died")]
    triples = [triple | {"head_span": [0, 3], "tail_span": [7, 12]} for triple in triples]
    for part in ("train", "dev"):
        line = json.dumps({"text": "Ada of Arden", "triples": triples})
        (tmp_path / f"{part}.jsonl").write_text(f"{line}\n" * 64)
    config = dataclasses.replace(capsnet, encoder="cnn", clustering="max", output="sigmoid")
    train_capsnet(config, tmp_path, tmp_path / "run")
    pair = parse_marked("<e1>Ada</e1> of <e2>Arden</e2>", "")
    assert Predictor(TrainedCapsNet.load(tmp_path / "run")).score([pair]).min() > 0.7


def test_with_no_vectors_given_glove_is_fetched(capsnet, toy_data, mirror, tmp_path):
    config = dataclasses.replace(capsnet, vectors=None, word_width=50, encoder="cnn", epochs=1)
    with pytest.raises(FactlinkError, match=r"download failed.*--set vectors=FILE"):
        train_capsnet(config, toy_data, tmp_path / "run")
    with pytest.raises(FactlinkError, match="word_width is 12, and GloVe has only 50"):
        train_capsnet(dataclasses.replace(config, word_width=12), toy_data, tmp_path / "run")
    with zipfile.ZipFile(mirror.folder / "glove.6B.zip", "w") as archive:
        archive.writestr("glove.6B.50d.txt", "born" + " 0.5" * 50)
    train_capsnet(config, toy_data, tmp_path / "run")
    assert TrainedCapsNet.load(tmp_path / "run").reader.vectors["born"].tolist() == [0.5] * 50


def test_the_sample_needs_no_download_and_random_vectors_are_named(capsnet, toy_data, caplog):
    config = dataclasses.replace(capsnet, vectors=None)
    assert capsnet_for(config, toy_data).vectors is None
    CapsNetTask(capsnet_for(config, SAMPLE), read_splits(toy_data))
    assert "Word vectors start at random" in caplog.text


def test_an_adversarial_step_raises_the_loss(capsnet, toy_data):
    losses, key = [], jax.random.key(0)
    for length in (0.0, 0.5):
        config = dataclasses.replace(capsnet, encoder="cnn", clustering="max", adversarial=length)
        task = CapsNetTask(config, read_splits(toy_data))
        batch = task.batch(range(8), np.random.default_rng(0))
        losses.append(float(jax.jit(task.loss)(task.init(key), batch, key)))
    assert losses[1] > 1.01 * losses[0]


def test_entities_are_swapped_only_between_related_pairs_with_the_same_labels(capsnet, toy_data):
    splits, rng = read_splits(toy_data), np.random.default_rng(0)

    def seen(share):
        task = CapsNetTask(dataclasses.replace(capsnet, swap_entities=share), splits)
        for index in range(len(splits.train)):
            inputs, labels = task.batch([index], rng)
            ends = inputs.entities[0].argmax(axis=0)
            context = np.delete(inputs.ids[0], ends).tolist()
            yield context, (tuple(inputs.ids[0, ends]), tuple(labels[0]))

    before, after = list(seen(0.0)), list(seen(0.9))
    assert [context for context, _ in before] == [context for context, _ in after]
    assert {pair for _, pair in after} <= {pair for _, pair in before}
    changed = [old[1][1] for old, new in zip(before, after, strict=True) if old != new]
    assert changed and all(map(any, changed))
