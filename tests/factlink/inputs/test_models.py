"""The product with a model that has nothing but the protocol."""

import json
import subprocess
import sys

import pytest

import factlink
from factlink.inputs import models
from factlink_core.corpus.documents import Triple
from factlink_core.training.checkpoint import FORMAT_VERSION, MANIFEST
from factlink_core.training.config import TrainConfig

TEXT = "Ada Moss slept. She was born in Arden."


class Stubborn:
    threshold = 0.25

    def __init__(self, checkpoint, kb, new_relations):
        self.relations = kb.relations

    def extract(self, documents, min_score, **options):
        triple = Triple("p0", "born", "t0", (0, 8), (32, 37), 0.9)
        return (document.with_triples([triple]) for document in documents)

    def warm_up(self):
        pass


@pytest.fixture
def checkpoint(tmp_path):
    labels = [{"id": "born", "name": "place of birth"}]
    manifest = {"format_version": FORMAT_VERSION, "model": "stubborn", "labels": labels}
    (tmp_path / MANIFEST).write_text(json.dumps(manifest))
    return tmp_path


def test_a_row_of_the_table_is_all_that_a_model_needs(
    checkpoint, toy_data, command, jsonl, monkeypatch
):
    monkeypatch.setitem(models.MODELS, "stubborn", models.Model(TrainConfig, None, Stubborn, {}))
    triples = [{"head": "p0", "relation": r, "tail": "t0"} for r in ("born", "died")]
    gold = jsonl("gold.jsonl", [{"text": TEXT, "triples": triples}])
    own = f"--checkpoint={checkpoint}"
    report = json.loads(command("eval", own, f"--kb={toy_data}", f"--data={gold}", "--json").out)
    assert (report["precision"], report["recall"], report["threshold"]) == (1, 0.5, 0.25)
    assert "candidate_recall" not in report
    assert "recall" in command("eval", own, f"--kb={toy_data}", f"--data={gold}").out
    assert "candidate recall" not in command("check", toy_data, own).out


def test_an_unknown_model_is_named(checkpoint):
    with pytest.raises(factlink.FactlinkError, match=r'"stubborn".*upgrade factlink'):
        factlink.load(checkpoint)


def test_extraction_does_not_import_the_writer_of_training_curves():
    code = "import sys, factlink.extractor; print({'tensorboardX', 'torch'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
