"""What runs when no checkpoint and no knowledge base are given."""

import json
from pathlib import Path

import pytest

import factlink
from factlink.inputs.resources import BASE, SAMPLE

UNKNOWN = "Odile Varenne was born in Warsaw."


@pytest.mark.parametrize(
    ("flags", "heads"),
    [
        ([], ["new:odile_varenne"]),
        (["--no_new_entities"], []),
        ([f"--kb={SAMPLE}"], []),
        ([f"--kb={SAMPLE}", "--new_entities"], ["new:odile_varenne"]),
    ],
)
def test_new_entities_are_on_unless_there_is_a_kb(command, flags, heads):
    found = json.loads(command("extract", "--checkpoint=small", f"--text={UNKNOWN}", *flags).out)
    assert [triple["head"] for triple in found["triples"]] == heads


def test_they_stay_off_for_a_model_that_has_none(monkeypatch, toy_data):
    monkeypatch.setattr("factlink.inputs.resources.SAMPLE", toy_data)
    assert factlink.load(Path(__file__).parents[2] / "stored/v1/decoder").new_entities is False


@pytest.mark.slow
def test_the_default_model_reads_the_demo():
    assert sum(path.stat().st_size for path in BASE.rglob("*") if path.is_file()) < 25e6
    (document,) = factlink.load().extract((SAMPLE / "demo.txt").read_text("utf-8"))
    company, founder = "new:norvale_robotics", "new:ingrid_solheim"
    assert document.facts >= {
        (company, "P112", founder),
        (company, "P112", "new:tomas_varga"),
        (company, "P1128", "1200"),
        (founder, "P19", "Q270"),
        (founder, "P569", "1975-05-04"),
    }
    assert ("new:tessaly_labs", "P112", "new:tomas_varga") not in document.facts
