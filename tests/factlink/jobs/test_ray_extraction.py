import json
import os
import subprocess
import sys
import time

import pytest

from factlink.inputs.resources import SAMPLE
from factlink.jobs.ray_cluster import LOCAL, connected

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def job(tmp_path_factory, bundled):
    """A command with several blocks of text, and what the library finds in them."""
    pytest.importorskip("ray")
    lines = (SAMPLE / "train.jsonl").read_text("utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    texts = ["", *(text + " " * 30_000 for text in texts[:200])]
    path = tmp_path_factory.mktemp("ray") / "texts.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    expected = [document.to_dict() for document in bundled.extract(texts)]
    flags = "--ray", "--checkpoint=bundled", "--no_new_entities"
    return [sys.executable, "-m", "factlink", "extract", path, *flags], expected


def assert_same(lines, expected):
    """A score may differ in its last printed digit, as it may between batches."""
    for line, document in zip(lines, expected, strict=True):
        triples = [
            t | {"score": pytest.approx(t["score"], abs=1.5e-4)} for t in document["triples"]
        ]
        assert json.loads(line) == document | {"triples": triples}


def at_work(psutil):
    """Our cluster's workers that are in the middle of a block, as Ray's process titles say."""
    own = psutil.Process().children(recursive=True)
    titles = {p: " ".join(p.as_dict(["cmdline"])["cmdline"] or ()) for p in own if p.is_running()}
    return [p for p, title in titles.items() if "MapBatches(Worker)" in title and "submit" in title]


def test_a_local_cluster_gives_the_plain_commands_output(job, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    done = subprocess.run(job[0], capture_output=True, check=True)
    assert_same(done.stdout.splitlines(), job[1])
    assert b"fork" not in done.stderr


def test_a_job_on_a_joined_cluster_outlives_a_killed_worker(job, monkeypatch):
    psutil = pytest.importorskip("psutil")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    with connected() as ray:
        environment = os.environ | LOCAL | {"RAY_ADDRESS": ray.get_runtime_context().gcs_address}
        with subprocess.Popen(job[0], stdout=subprocess.PIPE, env=environment) as process:
            while not (busy := at_work(psutil)):
                assert process.poll() is None
                time.sleep(0.1)
            busy[0].kill()
            lines = process.stdout.readlines()
    assert process.returncode == 0
    assert_same(lines, job[1])
