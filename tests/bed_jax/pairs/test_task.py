import dataclasses
import json
import shutil
from collections import Counter

import jax
import numpy as np
import pytest

import factlink
from bed_jax.checkpoint import TrainedBed
from bed_jax.training.run import train_bed
from bed_jax.training.sources import Source
from bed_jax.variants import make_task
from factlink.data.evaluation import evaluate
from factlink_core.corpus.documents import Document, Triple, read_corpus, write_corpus
from factlink_core.kb.build import open_kb


def f1(workdir, kb, corpus):
    return evaluate(factlink.load(workdir, kb.path), read_corpus(corpus))["f1"]


def test_the_saved_model_has_the_dev_score_of_its_run(pairs_run, toy_data, toy_kb):
    rows = map(json.loads, (pairs_run / "metrics.jsonl").read_text().splitlines())
    assert f1(pairs_run, toy_kb, toy_data / "dev.jsonl") == max(r["dev_f1"] for r in rows) > 0.95


def test_a_run_from_a_checkpoint_takes_on_new_relations(pairs_run, by_pairs, toy_data):
    triples = Triple("p0", "likes", "t0"), Triple("p0", "born", "t0")
    train = [Document(0, "Ada Moss likes Arden.", triples)]
    source = Source(Counter(train), open_kb(toy_data / "entities.jsonl"))
    task = make_task(dataclasses.replace(by_pairs, start_from=str(pairs_run)), [source], train)
    params, old = task.init(jax.random.key(0)), TrainedBed.load(pairs_run).params
    labels = task.checkpoint(params, {"threshold": 0}).settings["labels"]
    assert [label["name"] for label in labels] == ["place of birth", "place of death", "likes"]
    np.testing.assert_array_equal(params["offsets"], np.pad(old["offsets"], ((0, 1), (0, 0))))


@pytest.mark.parametrize(
    ("aligned", "min_precision", "highest"), [(True, 0.0, 0.5), (True, 0.9, 1), (False, 0.0, 1)]
)
def test_an_aligned_dev_split_caps_the_threshold(
    pairs_run, by_pairs, toy_kb, aligned, min_precision, highest
):
    train = [Document(0, "Ada Moss likes Arden.", (Triple("p0", "born", "t0"),), aligned=aligned)]
    config = dataclasses.replace(by_pairs, start_from=str(pairs_run), min_precision=min_precision)
    assert make_task(config, [Source(Counter(train), toy_kb)], train).highest_threshold == highest


@pytest.mark.slow
def test_a_relation_that_only_a_second_folder_labels_is_learnt(
    tmp_path, by_pairs, toy_data, toy_kb
):
    data = shutil.copytree(toy_data, tmp_path / "data")
    train = read_corpus(data / "train.jsonl")
    write_corpus(data / "train.jsonl", [d for d in train if "died" not in d.text])
    write_corpus(tmp_path / "more" / "train.jsonl", [d for d in train if "died" in d.text])
    (tmp_path / "vectors.txt").write_text("born 1 0 2\ndied 0 1 1\n")
    config = dataclasses.replace(by_pairs, vectors=f"{tmp_path}/vectors.txt")
    train_bed(config, data, tmp_path / "run", [tmp_path / "more"])
    assert f1(tmp_path / "run", toy_kb, toy_data / "test.jsonl") > 0.9
