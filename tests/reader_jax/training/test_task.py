import dataclasses
import shutil

import jax
import numpy as np
import pytest

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.metrics import best_threshold
from reader_jax.checkpoint import TrainedReader
from reader_jax.config import ReaderConfig
from reader_jax.encoders import load_encoder
from reader_jax.training.sources import read_sources
from reader_jax.training.start import earlier_reader, starting_point
from reader_jax.training.task import ReaderTask, train_reader


def history(workdir):
    return [row | {"seconds": 0} for _, row in files.read_records(workdir / "metrics.jsonl")]


@pytest.fixture
def more_data(tmp_path, reader_data):
    """The same, with a new relation listed first."""
    folder = shutil.copytree(reader_data, tmp_path / "data")
    listed = [record for _, record in files.read_records(folder / "relations.jsonl")]
    files.write_records(folder / "relations.jsonl", [{"id": "likes", "name": "likes"}, *listed])
    return folder


def test_it_overfits_the_toy_corpus(reader_run, trained):
    last = history(reader_run)[-1]
    assert last["dev_f1"] == 1
    assert trained.threshold == last["dev_threshold"]
    assert trained.relations["died"].tail_type == "date"


def test_a_resumed_run_equals_an_uninterrupted_one(
    tmp_path, monkeypatch, reader_data, reader_config, reader_run, trained
):
    batch, taken = ReaderTask.batch, []
    steps = history(reader_run)[-1]["step"]

    def interrupted(*inputs):
        taken.append(True)
        if len(taken) == steps - 5:
            raise KeyboardInterrupt
        return batch(*inputs)

    monkeypatch.setattr(ReaderTask, "batch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train_reader(reader_config, reader_data, tmp_path)
    train_reader(reader_config, reader_data, tmp_path)
    assert steps < len(taken) < 1.5 * steps
    assert history(tmp_path) == history(reader_run)
    jax.tree.map(np.testing.assert_array_equal, TrainedReader.load(tmp_path).params, trained.params)


def test_a_run_from_an_earlier_reader_starts_with_what_that_knew(
    reader_data, reader_config, reader_run
):
    config = ReaderConfig(start_from=str(reader_run))
    task = ReaderTask(config, [reader_data])
    assert task.evaluate(task.init(jax.random.key(1))) == {
        key.removeprefix("dev_"): value
        for key, value in history(reader_run)[-1].items()
        if key.startswith("dev_")
    }


def test_a_later_reader_has_its_datas_relations_with_the_earlier_offsets(
    more_data, reader_config, reader_run, trained
):
    config = dataclasses.replace(reader_config, start_from=str(reader_run))
    later = starting_point(config, read_sources([more_data]), earlier_reader(config))
    assert list(later.relations) == ["likes", "born", "died"]
    np.testing.assert_array_equal(later.params["offsets"][1:], trained.params["offsets"])
    assert not later.params["offsets"][0].any()
    [source] = read_sources([more_data])
    source.relations.pop("born")
    assert "born" not in starting_point(config, [source], earlier_reader(config)).relations


def test_an_earlier_reader_of_another_size_is_refused(
    tmp_path, reader_data, reader_config, reader_run
):
    config = dataclasses.replace(reader_config, start_from=str(reader_run), width=64)
    with pytest.raises(FactlinkError, match="its width is 32, and the config's is 64"):
        train_reader(config, reader_data, tmp_path)


def test_a_fact_of_an_unlisted_relation_is_named_by_its_line(more_data):
    files.write_records(more_data / "relations.jsonl", [{"id": "born", "name": "born"}])
    with pytest.raises(FactlinkError, match=r'train.jsonl:1: relation "died" is not in'):
        read_sources([more_data])


@pytest.mark.slow
def test_frozen_layers_of_modern_bert_stay_as_published(tmp_path, reader_data, tiny_modern_bert):
    config = ReaderConfig(pretrained=str(tiny_modern_bert), frozen_layers=2, precision="bfloat16")
    sizes = {"epochs": 1, "batch_size": 2, "window": 128, "pair_width": 24}
    train_reader(dataclasses.replace(config, **sizes), reader_data, tmp_path)
    ours, published = TrainedReader.load(tmp_path), load_encoder(config.pretrained)
    same = jax.tree.map(np.array_equal, ours.params["pretrained"], published.params)
    assert {name for name, part in same.items() if jax.tree.all(part)} == {
        "word",
        "norm",
        "layer_0",
        "layer_1",
    }
    assert ours.shape == published.shape


def test_dev_is_not_scored_on_what_only_a_teacher_has_labelled(more_data):
    assert "likes" in read_sources([more_data])[0].judged
    lines = [record for _, record in files.read_records(more_data / "train.jsonl")]
    lines[0]["triples"] += [lines[0]["triples"][0] | {"relation": "likes", "probability": 0.6}]
    files.write_records(more_data / "train.jsonl", lines)
    assert read_sources([more_data])[0].judged == {"born", "died"}


@pytest.mark.parametrize(("aligned", "threshold"), [(False, 0.99), (True, 0.5)])
def test_aligned_dev_labels_do_not_raise_the_threshold_past_a_half(
    aligned, threshold, more_data, reader_config, reader_run, monkeypatch
):
    lines = [line | {"aligned": aligned} for _, line in files.read_records(more_data / "dev.jsonl")]
    files.write_records(more_data / "dev.jsonl", lines[:3])
    monkeypatch.setattr(
        "reader_jax.training.task.best_threshold", lambda *own: (0.99, best_threshold(*own)[1])
    )
    task = ReaderTask(dataclasses.replace(reader_config, start_from=str(reader_run)), [more_data])
    assert task.evaluate(task.init(jax.random.key(0)))["threshold"] == threshold
