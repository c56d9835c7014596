import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.slow
def test_a_finished_row_is_timed_and_kept(tmp_path, toy_data):
    folder = shutil.copytree(toy_data, tmp_path / "data" / "wikidata")
    shutil.copy(folder / "train.jsonl", folder / "test_new.jsonl")

    def run(*flags):
        words = [sys.executable, ROOT / "benchmarks" / "bed_paper.py", folder.parent, *flags]
        path = {"PYTHONPATH": str(ROOT)}
        subprocess.run([*words, f"--workdir={tmp_path}/run"], env=os.environ | path, check=True)
        return (tmp_path / "run" / "tables.md").read_text("utf-8")

    tables = run("--only=look_up,ngram", "--epochs=2")
    row = json.loads((tmp_path / "run" / "rows" / "ngram.json").read_text("utf-8"))
    assert row["dev"]["f1"] == max(epoch["dev_f1"] for epoch in row["history"])
    assert "| N-gram Attention | 2 | " in tables and "not timed" not in tables
    assert len(row["test"]["folds"]) > 1
    assert run("--only=look_up,ngram", "--epochs=3") == tables
    assert "bed_small" not in run("--time").split("### The paper's Table 2")[1]
    assert json.loads((tmp_path / "run" / "rows" / "ngram.json").read_bytes())["ms"] != row["ms"]


def test_a_claim_is_judged_against_the_best_rival_once_all_have_finished():
    table = runpy.run_path(str(ROOT / "benchmarks" / "bed_claims.py"))["claims_table"]

    def row(f1, wobble=0.0, size=8e6):
        scores = {"f1": f1, "recall": f1, "folds": [f1 + wobble, f1 - wobble] * 5}
        rest = {"parameters": size, "cpu_ms": 3.0, "candidates": {"entities": 0.9}}
        return dict.fromkeys(("test", "test_new", "test_news"), scores) | rest

    def cells(claim):
        return next(x for x in table(results).splitlines() if claim in x).split(" | ")[1:]

    results = {"published": row(0.5, 0.01), "small": row(0.56, 0.03, 2e6), "ngram": row(0.4)}
    assert cells("N-gram Attention on `test`") == ["+8.2", "not run", "not run |"]
    results |= {"ngram_pretrained": row(0.4), "ngram_beam": row(0.55), "ngram_classifier": row(0.5)}
    # Ten folds that are 1 point off give 2.262 / 3 points on each side.
    assert cells("N-gram Attention on `test`")[1:] == [
        "-5.0 [-5.8, -4.2]: reversed",
        "+1.0 [-1.3, +3.3]: not shown |",
    ]
    assert cells("parameters") == ["0.2", "1.00", "0.25 |"]
    results |= dict.fromkeys(("pipeline", "published_names", "small_names"), row(0.3))
    assert "not run" not in table(results)
