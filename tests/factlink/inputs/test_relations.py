import json

import pytest

import factlink
from factlink.inputs.relations import chosen_relations, described_relations
from factlink_core.io import files
from factlink_core.kb.entries import Entry

NAMES = {"P19": "place of birth", "P26": "spouse", "x": "owns, runs", "y": "Spouse"}
CURIE = "--text=Marie Curie was born in Warsaw."


@pytest.mark.parametrize(
    ("given", "name", "description"),
    [
        ("induces: a drug: causes it", "induces", "a drug: causes it"),
        (["induces:causes it "], "induces", "causes it"),
        (["ex:induces: causes it"], "ex:induces", "causes it"),
        (["ex:induces"], "ex:induces", ""),
        (["induces:"], "induces", ""),
        (["induces"], "induces", ""),
        ({"side effect": "causes it"}, "side effect", "causes it"),
    ],
)
def test_a_described_relation_has_its_name_as_its_id(given, name, description):
    assert described_relations(given, {}) == {name: Entry(name, name, description)}


@pytest.mark.parametrize(
    ("given", "fault"), [([": causes it"], "has no name"), (["a: b", "a : c"], "given twice")]
)
def test_a_nameless_or_repeated_one_is_refused(given, fault):
    with pytest.raises(factlink.FactlinkError, match=fault):
        described_relations(given, {})


@pytest.mark.parametrize(
    ("given", "ids"),
    [
        (["p19, P26,"], {"P19", "P26"}),
        (["Place_of_Birth", "owns, runs"], {"P19", "x"}),
        (["spouse"], {"P26", "y"}),
    ],
)
def test_relations_are_chosen_by_id_or_name(given, ids):
    assert chosen_relations(given, NAMES) == ids


def test_an_unknown_one_is_answered_with_the_nearest():
    with pytest.raises(factlink.FactlinkError, match=r'They give "place of birth" \(P19\):'):
        chosen_relations(["birth place of"], NAMES)


def test_only_described_relations_come_out(command):
    flags = "--checkpoint=small", "--min_score=0.02", "--relation=birth place: where born"
    found = json.loads(command("extract", CURIE, *flags).out)["triples"]
    best = max(found, key=lambda triple: triple["score"])
    assert {triple["relation"] for triple in found} == {"birth place"}
    assert (best["head"], best["tail"]) == ("Q7186", "Q270")


def test_a_run_names_the_relations_that_it_leaves_out(tmp_path, caplog):
    files.write_records(tmp_path / "entities.jsonl", [{"id": "a", "name": "Ada"}])
    listed = [{"id": "P19", "name": "born in"}, {"id": "r1", "name": "audits"}]
    files.write_records(tmp_path / "relations.jsonl", listed)
    assert factlink.load("small", tmp_path).relations == {"P19": "born in"}
    assert 'relations "audits" (r1). To have them, give --new_relations' in caplog.text
