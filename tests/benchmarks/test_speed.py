import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.slow
def test_it_writes_its_report_with_no_download_and_pytorch_gives_our_outputs(tmp_path, toy_data):
    offline = {"PYTHONPATH": str(ROOT), "HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    flags = "--only=reader_inference,extract", "--sentences=50", f"--workdir={tmp_path}"
    words = sys.executable, ROOT / "benchmarks" / "speed.py", toy_data, *flags
    lines = subprocess.check_output(words, env=os.environ | offline, text=True).splitlines()
    step, ours, theirs = map(json.loads, lines[:-1])
    assert step["equal outputs"] == "100%"
    assert "rank-bm25" in theirs["by"] and "base" not in ours["by"]
    report = (tmp_path / "report.md").read_text("utf-8")
    assert f"| {step['step']} | {step['sentences']} |" in report and f"| {ours['by']} |" in report
