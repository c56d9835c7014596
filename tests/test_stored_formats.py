"""What a release has stored opens whole in every later one. Never rewrite `stored/`: add to it."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest

import factlink
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.kb.update import add_entities, remove_entities
from factlink_core.training.workdir import claim

STORED = Path(__file__).with_name("stored") / "v1"


@pytest.fixture
def kb(tmp_path):
    return shutil.copytree(STORED / "kb", tmp_path / "kb")


def test_a_kb_opens_whole_and_takes_updates(kb, jsonl):
    opened = KnowledgeBase(kb)
    assert (len(opened), list(opened.relations)) == (12, ["born", "died"])
    assert opened.search("IZMIR") == [Entry("t5", "İzmir", "port", ("Old Smyrna",), 90)]
    assert [entity.id for entity in opened.search("smyrna")] == ["t5"]
    add_entities(kb, [jsonl("e.jsonl", [{"id": "new", "name": "New Smyrna"}])])
    remove_entities(kb, ["t5"])
    assert [entity.id for entity in opened.search("smyrna")] == ["new"]


def test_a_kb_of_version_1_stays_so_until_it_is_given_a_type(kb, jsonl):
    opened = KnowledgeBase(kb)
    before = list(opened)
    add_entities(kb, [jsonl("e.jsonl", [{"id": "a", "name": "Avon"}])])
    assert (KnowledgeBase(kb).format_version, opened.types(), opened.types_of("a")) == (1, {}, ())
    add_entities(kb, [jsonl("e.jsonl", [{"id": "a", "name": "Avon", "types": ["river"]}])])
    assert KnowledgeBase(kb).format_version == 2
    assert list(opened) == [*before, Entry("a", "Avon", types=("river",))]
    assert (opened.types(), list(KnowledgeBase(kb).relations)) == ({"river": 1}, ["born", "died"])


def test_a_kb_of_version_2_opens_whole_and_takes_updates(tmp_path, jsonl):
    opened = KnowledgeBase(shutil.copytree(STORED.with_name("v2") / "kb", tmp_path / "kb"))
    izmir = Entry("t5", "İzmir", "port", ("Old Smyrna",), 90, ("city", "place"))
    assert opened.search("smyrna") == [izmir]
    assert opened["x"] == Entry("x", "Heart Failure", common_noun=True)
    assert [form.text for form in opened.named("heart failure")] == ["heart failure"]
    born = Entry("born", "born in", head_types=("person",), tail_types=("place", "date"))
    assert opened.relations == {"born": born}
    assert opened.types() == {"place": 2, "city": 1, "person": 1}
    add_entities(opened.path, [jsonl("e.jsonl", [{"id": "t5", "name": "A", "types": "port"}])])
    remove_entities(opened.path, ["p0"])
    assert opened.types() == {"place": 1, "port": 1}


@pytest.mark.parametrize(
    ("name", "scores"), [("decoder", [0.9999, 0.9999]), ("pairs", [0.9975, 0.9984])]
)
def test_a_bed_checkpoint_gives_the_same_triples(kb, name, scores):
    text = "Bo Lindqvist was born in Arden and died in Elgin."
    (document,) = factlink.load(STORED / name, kb).extract(text, 0.5)
    assert [t.fact for t in document.triples] == [("p1", "born", "t0"), ("p1", "died", "t4")]
    assert [t.score for t in document.triples] == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize(("name", "score"), [("reader", 0.8749), ("reader_compact", 0.8719)])
def test_a_reader_checkpoint_gives_the_same_triples(kb, name, score):
    text = "The painter Ada Moss was born in Arden. She died on 4 May 1961."
    (document,) = factlink.load(STORED / name, kb).extract(text, 0.5)
    assert [t.fact for t in document.triples] == [
        ("p0", "born", "t0"),
        ("p0", "died", "1961-05-04"),
    ]
    assert [t.score for t in document.triples] == pytest.approx([score] * 2, abs=1e-3)


def test_an_att_capnet_checkpoint_gives_the_same_relations():
    classifier = factlink.load_classifier(STORED / "capsnet")
    (result,) = classifier.classify("<e1>Ada Moss</e1> died in <e2>Brill</e2>.")
    assert [(r.relation, r.score) for r in result.relations] == [
        ("died", pytest.approx(0.9261, abs=1e-3))
    ]


def test_a_checkpoint_with_retired_keys_opens(tmp_path, kb):
    manifest = shutil.copytree(STORED / "pairs", tmp_path / "model") / "checkpoint.json"
    stored = json.loads(manifest.read_text("utf-8"))
    stored["config"] |= {"discount_cycles": True, "teacher": "runs/teacher", "beam": 4}
    stored["config"] |= {"scramble_names": 1.0, "doubt_aligned": True}
    manifest.write_text(json.dumps(stored))
    text = "Bo Lindqvist was born in Arden and died in Elgin."
    (document,) = factlink.load(manifest.parent, kb).extract(text)
    assert {triple.relation for triple in document.triples} == {"born", "died"}


def test_a_run_of_the_first_release_is_the_same_run_today(tmp_path, by_pairs):
    config = json.loads((STORED / "pairs" / "checkpoint.json").read_text("utf-8"))["config"]
    config |= {"candidate_odds": 0.0, "scramble_names": 0.0}
    config |= {"doubt_aligned": False, "discount_cycles": False}
    del config["save_seconds"]
    (tmp_path / "run.json").write_text(json.dumps({"config": config, "data": ".", "inputs": {}}))
    shutil.copytree(STORED / "pairs", tmp_path / "best" / "step-00000001")
    with claim(tmp_path, by_pairs, tmp_path, {}):
        pass
    changed = dataclasses.replace(by_pairs, unlabelled_weight=0.5)
    with pytest.raises(factlink.FactlinkError, match=r"unlabelled_weight was 1\.0 and is now 0\.5"):
        claim(tmp_path, changed, tmp_path, {}).__enter__()
