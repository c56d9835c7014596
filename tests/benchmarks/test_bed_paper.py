import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.slow
def test_a_finished_row_is_kept_and_timed_apart(tmp_path, toy_data):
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
    assert "| N-gram Attention | 2 | " in tables and "not timed" in tables
    assert run("--only=look_up,ngram", "--epochs=3") == tables
    timed = run("--time")
    assert "not timed" not in timed and "bed_small" not in timed
