import json
import os
import shutil
import socket
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

SMALL = "epochs=2", "batch_size=16", "embedding_width=16", "width=16", "entity_width=16"


def start(data, workdir, *flags, devices=1, settings=SMALL, preset="bed_pairs"):
    words = [sys.executable, "-m", "factlink", "train", f"--config={preset}", f"--data={data}"]
    words += [f"--workdir={workdir}", *(f"--set={setting}" for setting in settings), *flags]
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices), "no_proxy": "127.0.0.1"}
    return subprocess.Popen(words, env=environment, stderr=subprocess.PIPE, text=True)


def start_two(data, workdir, other=SMALL):
    with socket.create_server(("127.0.0.1", 0)) as free:
        flags = f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--processes=2"
    leader = start(data, workdir, *flags, "--process=0")
    return leader, start(data, workdir, *flags, "--process=1", settings=other)


def finish(process, status=0):
    said = process.communicate(timeout=300)[1]
    assert process.returncode == status, said
    return said


def losses(workdir):
    return [json.loads(line)["loss"] for line in (workdir / "metrics.jsonl").open()]


@pytest.fixture(scope="module")
def alone(toy_data, tmp_path_factory):
    """A run on one device, and a copy of it from after its first epoch."""
    folder = tmp_path_factory.mktemp("alone")
    process = start(toy_data, folder / "half")
    while not list((folder / "half").glob("state/step-*")):
        assert process.poll() is None, process.stderr.read()
    process.kill()
    process.communicate()
    finish(start(toy_data, shutil.copytree(folder / "half", folder / "whole")))
    return folder


def test_two_processes_have_the_loss_of_one(toy_data, tmp_path, alone, command):
    assert all("on 2 CPUs" in finish(process) for process in start_two(toy_data, tmp_path))
    assert losses(tmp_path) == pytest.approx(losses(alone / "whole"), rel=1e-3)
    assert command("eval", f"--checkpoint={tmp_path}").status == 0


def test_a_run_resumes_on_other_devices_and_other_hosts(toy_data, tmp_path, alone):
    four, two = (shutil.copytree(alone / "half", tmp_path / name) for name in ("four", "two"))
    for process in (start(toy_data, four, devices=4), *start_two(toy_data, two)):
        assert "Resuming at step" in finish(process)
    for workdir in (four, two):
        assert losses(workdir) == pytest.approx(losses(alone / "whole"), rel=1e-3)


def test_processes_with_other_configs_are_refused(toy_data, tmp_path):
    for process in start_two(toy_data, tmp_path, other=(*SMALL, "seed=1")):
        assert "differ in config or data" in finish(process, status=1)


def test_att_capnet_has_the_same_loss_on_two_devices(toy_data, tmp_path):
    options = {"preset": "capsnet_nyt", "settings": ("epochs=1", "width=16")}
    for process in [start(toy_data, tmp_path / str(n), devices=n, **options) for n in (1, 2)]:
        finish(process)
    assert losses(tmp_path / "2") == pytest.approx(losses(tmp_path / "1"), rel=1e-3)


def test_a_busy_port_is_named(toy_data, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        flags = f"--coordinator=127.0.0.1:{busy.getsockname()[1]}", "--processes=2", "--process=0"
        assert "with a free port" in finish(start(toy_data, tmp_path, *flags), status=1)
