import functools
import json
import os
import subprocess
import sys
import tempfile
import time

import pytest

from factlink.inputs.resources import SAMPLE
from factlink.jobs.ray_cluster import LOCAL, connected
from factlink_core.errors import FactlinkError

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def job(tmp_path_factory, small):
    """A command with several blocks of text, and what the library finds in them."""
    pytest.importorskip("ray")
    lines = (SAMPLE / "train.jsonl").read_text("utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    texts = ["", *(text + " " * 30_000 for text in texts[:200])]
    path = tmp_path_factory.mktemp("ray") / "texts.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    expected = [document.to_dict() for document in small.extract(texts)]
    flags = "--ray", "--checkpoint=small", "--no_new_entities"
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


def test_workers_take_shares_of_a_gpu_if_the_cluster_has_one(job, monkeypatch):
    """Ray counts GPUs that it is told of, whether they exist or not."""
    ray = pytest.importorskip("ray")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    with pytest.raises(FactlinkError, match="has no GPU"), connected(needs_gpu=True):
        pass
    monkeypatch.setattr(ray, "init", functools.partial(ray.init, num_gpus=1))
    with connected():
        environment = os.environ | LOCAL | {"RAY_ADDRESS": ray.get_runtime_context().gcs_address}
        words, free = [*job[0], "--ray_gpus=0.75"], set()
        with tempfile.TemporaryFile() as output:
            with subprocess.Popen(words, stdout=output, env=environment) as process:
                while process.poll() is None:
                    free.add(ray.available_resources().get("GPU"))
                    time.sleep(0.1)
            output.seek(0)
            assert_same(output.readlines(), job[1])
    assert free == {1, 0.25}
