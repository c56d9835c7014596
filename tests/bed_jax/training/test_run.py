import dataclasses
import json
import shutil
from collections import Counter

import jax
import numpy as np
import pytest

import factlink
from bed_jax.checkpoint import TrainedBed
from bed_jax.training import preparation
from bed_jax.training.run import train_bed
from bed_jax.training.sources import Source
from bed_jax.variants import make_extractor, make_task
from factlink.data.evaluation import evaluate
from factlink.inputs.resources import PRESETS
from factlink_core.corpus.documents import Document, Triple, read_corpus, write_corpus
from factlink_core.errors import FactlinkError
from factlink_core.kb.build import open_kb
from factlink_core.training.config import load_preset


def scores(workdir, kb, corpus):
    return evaluate(factlink.load(workdir, kb.path), read_corpus(corpus))


def prepare(config, kb, train):
    return make_task(config, [Source(Counter(train), kb)], train[:2])


def test_the_saved_model_has_the_dev_score_of_its_run(bed_run, toy_data, toy_kb):
    rows = map(json.loads, (bed_run / "metrics.jsonl").read_text().splitlines())
    best = max(row["dev_f1"] for row in rows)
    assert scores(bed_run, toy_kb, toy_data / "dev.jsonl")["f1"] == best > 0.95


def test_the_published_model_learns(tmp_path, published, toy_data, toy_kb):
    train_bed(dataclasses.replace(published, epochs=30), toy_data, tmp_path)
    assert scores(tmp_path, toy_kb, toy_data / "test.jsonl")["f1"] > 0.8


@pytest.mark.parametrize("preset", ["bed_wiki", "bed_wiki_small"])
def test_a_published_preset_trains_on_all_64_candidates_whole_and_the_gold(jsonl, preset):
    entities = [{"id": f"t{n}", "name": "Arden", "description": f"{n} " * 70} for n in range(80)]
    kb = open_kb(jsonl("e.jsonl", [*entities, {"id": "p", "name": "Ada", "description": "poet"}]))
    train = [Document(0, "She was born in Arden.", (Triple("p", "born", "t79"),))]
    config = dataclasses.replace(load_preset(PRESETS / f"{preset}.py"), batch_size=1)
    batch = prepare(config, kb, train).batch([0], np.random.default_rng(0))
    lengths = np.bincount(batch.entities.entity[batch.entities.entity >= 0])
    assert lengths.tolist() == [72] * 64 + [3, 72] and not batch.targets.log_weight.any()
    assert batch.targets.right[0, 0].argmax(axis=-1).tolist() == [64, 65]


def test_a_word_under_min_count_is_spelt_in_pieces(improved, toy_kb):
    config = dataclasses.replace(improved, ranking="bm25", min_count=20)
    texts = ["Ada Moss was born in Arden."] * 3 + ["Ada Moss was born."] * 20
    source = Source(Counter(Document(n, text) for n, text in enumerate(texts)), toy_kb)
    vocabulary = preparation.prepare(config, [source]).vocabulary
    assert len(vocabulary.encode(["born"])) == 1 < len(vocabulary.encode(["Arden"]))


def test_a_corpus_without_spans_trains_and_gives_spans(tmp_path, improved, toy_data, toy_kb):
    data = shutil.copytree(toy_data, tmp_path / "data")
    bare = [
        dataclasses.replace(d, triples=tuple(type(t)(*t.fact) for t in d.triples))
        for d in read_corpus(data / "train.jsonl")
    ]
    write_corpus(data / "train.jsonl", bare)
    train_bed(improved, data, tmp_path / "run")
    gold = read_corpus(data / "test.jsonl")
    found = make_extractor(TrainedBed.load(tmp_path / "run"), toy_kb).extract(gold, 0)
    assert [[t.ends for t in d.triples] for d in found] == [
        [t.ends for t in d.triples] for d in gold
    ]


def test_a_run_can_start_from_a_checkpoint_of_its_shape(bed_run, improved, toy_data, toy_kb):
    config = dataclasses.replace(improved, start_from=str(bed_run))
    train = read_corpus(toy_data / "dev.jsonl")
    started = prepare(config, toy_kb, train).init(jax.random.key(0))
    jax.tree.map(np.testing.assert_array_equal, started, TrainedBed.load(bed_run).params)
    with pytest.raises(FactlinkError, match="its width is 32"):
        prepare(dataclasses.replace(config, width=8), toy_kb, train)


@pytest.mark.parametrize("changes", [{}, {"decision": "pairs", "swap_entities": 0.5}])
def test_preparing_twice_gives_the_same_batches(improved, toy_data, toy_kb, changes):
    improved = dataclasses.replace(improved, **changes)
    config = dataclasses.replace(improved, token_dropout=0.2, blank_descriptions=0.3, hide_gold=0.2)
    train = read_corpus(toy_data / "train.jsonl")
    tasks = (prepare(config, toy_kb, train) for _ in range(2))
    first, second = (task.batch(range(16), np.random.default_rng(0)) for task in tasks)
    jax.tree.map(np.testing.assert_array_equal, first, second)


def test_a_fault_in_the_data_does_not_block_the_workdir(tmp_path, improved, toy_data):
    data = shutil.copytree(toy_data, tmp_path / "data")
    original = (data / "train.jsonl").read_text()
    for wrong in ("P1234", "P5678"):
        (data / "train.jsonl").write_text(original.replace('"died"', f'"{wrong}"'))
        with pytest.raises(FactlinkError, match=f'train.jsonl:2: relation "{wrong}" is not in'):
            train_bed(improved, data, tmp_path / "run")


@pytest.mark.parametrize(
    ("given", "text", "expected"),
    [
        (None, "Ada Moss slept. It was in Arden.", True),
        (None, "Ada Moss slept in Arden.", False),
        (True, "Ada Moss slept in Arden.", True),
        (False, "Ada Moss slept. It was in Arden.", False),
    ],
)
def test_the_corpus_decides_on_joining_only_if_the_config_does_not(
    bed_run, improved, toy_kb, caplog, given, text, expected
):
    config = dataclasses.replace(improved, start_from=str(bed_run), join_sentences=given)
    source = Source(Counter([Document(0, text, (Triple("p0", "born", "t0"),))]), toy_kb)
    with caplog.at_level("INFO", "bed_jax"):
        assert preparation.prepare(config, [source]).config.join_sentences is expected
    assert (f"Chosen: join_sentences={expected}".lower() in caplog.text.lower()) == (given is None)


@pytest.mark.parametrize(("run", "room", "left"), [("bed_run", 8, 1), ("pairs_run", 6, 3)])
def test_hide_gold_and_train_candidates_mean_the_same_for_both(
    request, toy_data, toy_kb, run, room, left
):
    """Of Ada Moss and Elgin, the rare one goes. A pair scorer also has both as new names."""
    workdir, train = request.getfixturevalue(run), read_corpus(toy_data / "train.jsonl")
    values = {"start_from": str(workdir), "candidates": 64, "train_candidates": 3}
    config = dataclasses.replace(TrainedBed.load(workdir).config, hide_gold=0.999, **values)
    common = [document for document in train if "t4" not in document.named]
    rare = Document(0, "Ada Moss died in Elgin.", (Triple("p0", "died", "t4", (0, 8), (17, 22)),))
    batch = prepare(config, toy_kb, [rare, *common]).batch([0], np.random.default_rng(0))
    assert batch.sentences.present.shape[1] == room + 3
    assert batch.sentences.present.sum() == left
