import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from factlink_core.io import files

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "public_data.py"
public = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
FATHER, MOTHER, CHILD = "P22", "P25", "P40"


def line(*facts):
    return {"triples": [dict(zip(("head", "relation", "tail"), f, strict=True)) for f in facts]}


def facts(triples):
    return {(triple["head"], triple["relation"], triple["tail"]) for triple in triples}


@pytest.fixture
def add():
    families = [line(("a", parent, "b"), ("b", CHILD, "a")) for parent in (FATHER, MOTHER) * 5]
    return public.companion_facts([families])


def test_a_fact_that_always_goes_with_another_is_added(add):
    added = add(line(("x", FATHER, "y")), False)
    assert facts(added["triples"]) == {("x", FATHER, "y"), ("y", CHILD, "x")}
    assert not added["unsure"]


def test_one_that_often_does_is_left_open_but_not_in_our_own_corpus(add):
    given = line(("x", FATHER, "y"), ("y", CHILD, "x"))
    assert facts(add(given, False)["unsure"]) == {("x", MOTHER, "y")}
    assert add(given, True) == given | {"unsure": []}


def test_knowledgenets_ends_with_no_id_are_entities_of_their_own(tmp_path):
    fact = {"head": None, "relation": "CHILD_OF", "tail": None}
    parts = {
        "relations": [
            {"id": "CHILD_OF", "wikidata": [FATHER, f"-{CHILD}"]},
            {"id": "SPOUSE", "wikidata": ["P26"]},
        ],
        "dev": [
            {
                "text": "Al, son of Bo",
                "triples": [fact | {"head_span": [0, 2], "tail_span": [11, 13]}],
                "annotated": [{"span": [0, 13], "relations": ["CHILD_OF"]}],
            }
        ],
    }
    for name, records in parts.items():
        files.write_records(tmp_path / "knowledgenet" / f"{name}.jsonl.gz", records)
    [found] = public.knowledgenet(tmp_path, "dev")
    [triple] = found["triples"]
    assert triple["head"] != triple["tail"]
    assert (triple["relation"], triple["or"]) == (FATHER, [f"-{CHILD}"])
    assert found["annotated"][0]["relations"] == [FATHER, CHILD]
