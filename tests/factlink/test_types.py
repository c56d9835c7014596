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


def test_the_kb_commands_show_the_types(data, command, jsonl):
    more = jsonl("more.jsonl", [{"id": "x", "name": "New Arden", "aliases": ["Elgin"]}])
    sources = data / "entities.jsonl", more, f"--relations={data / 'relations.jsonl'}"
    built = command("kb", "build", *sources, f"--output={data / 'kb'}").err
    assert "1 have aliases, 3 a description and 3 types" in built
    assert "Types: town | person." in built and 'No entity has the type "ship"' in built
    assert command("kb", "info", data / "kb").out.split()[-4:] == ["town", "2", "person", "1"]
    info = json.loads(command("kb", "info", data / "kb", "--json").out)
    assert (info["entities_with_types"], info["types"]) == (3, {"town": 2, "person": 1})
    assert command("kb", "search", data / "kb", "arden").out.splitlines() == [
        "id  name       match    types  description",
        "t0  Arden      name     town   town",
        "x   New Arden  inexact",
    ]
    lines = command("kb", "search", data / "kb", "elgin", "--json").out.splitlines()
    assert {hit["id"]: hit["match"] for hit in map(json.loads, lines)} == {
        "t4": "name",
        "x": "alias",
    }
