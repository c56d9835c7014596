"""Types, through the commands and with each kind of model."""

import json
from pathlib import Path

import pytest

import factlink

STORED = Path(__file__).parents[1] / "stored" / "v1"
TEXT = "Bo Lindqvist was born in Arden and died in Elgin."


@pytest.fixture
def data(jsonl, tmp_path):
    entities = [
        {"id": "p1", "name": "Bo Lindqvist", "description": "person", "types": ["person"]},
        {"id": "t0", "name": "Arden", "description": "town", "types": ["town"]},
        {"id": "t4", "name": "Elgin", "description": "town", "types": ["town"]},
    ]
    jsonl("entities.jsonl", entities)
    born = {"id": "born", "name": "born", "head_types": ["person"], "tail_types": ["town", "date"]}
    jsonl("relations.jsonl", [born, {"id": "died", "name": "died", "tail_types": ["ship"]}])
    return tmp_path


@pytest.mark.parametrize("model", ["decoder", "pairs"])
def test_a_fact_that_breaks_the_types_does_not_come_out(data, jsonl, model, caplog):
    (document,) = factlink.load(STORED / model, data).extract(TEXT, 0.5)
    assert document.facts == {("p1", "born", "t0")}
    assert 'No entity has the type "ship" of the relation "died"' in caplog.text
    jsonl("relations.jsonl", [{"id": id_, "name": id_} for id_ in ("born", "died")])
    (document,) = factlink.load(STORED / model, data).extract(TEXT, 0.5)
    assert document.facts == {("p1", "born", "t0"), ("p1", "died", "t4")}


def test_relations_shows_the_types(data, command):
    words = "relations", f"--kb={data}", f"--checkpoint={STORED / 'pairs'}"
    table = command(*words)
    header, born, died = (" ".join(line.split()) for line in table.out.splitlines())
    assert header.endswith("head types tail types") and '"ship"' in table.err
    assert born.endswith("yes person town | date") and died.endswith("yes any ship")
    first = json.loads(command(*words, "--json").out.splitlines()[0])
    assert (first["head_types"], first["tail_types"]) == (["person"], ["town", "date"])
