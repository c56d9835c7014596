import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from factlink_core.errors import FactlinkError
from factlink_core.training import parallel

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


@pytest.mark.slow
def test_two_processes_have_the_loss_of_one(toy_data, tmp_path, alone, command):
    assert all("on 2 CPUs" in finish(process) for process in start_two(toy_data, tmp_path))
    assert losses(tmp_path) == pytest.approx(losses(alone / "whole"), rel=1e-3)
    assert command("eval", f"--checkpoint={tmp_path}").status == 0


@pytest.mark.slow
def test_a_run_resumes_on_other_devices_and_other_hosts(toy_data, tmp_path, alone):
    four, two = (shutil.copytree(alone / "half", tmp_path / name) for name in ("four", "two"))
    for process in (start(toy_data, four, devices=4), *start_two(toy_data, two)):
        assert "Resuming at step" in finish(process)
    for workdir in (four, two):
        assert losses(workdir) == pytest.approx(losses(alone / "whole"), rel=1e-3)


@pytest.mark.slow
def test_processes_with_other_configs_are_refused(toy_data, tmp_path):
    for process in start_two(toy_data, tmp_path, other=(*SMALL, "seed=1")):
        assert "differ in config or data" in finish(process, status=1)


@pytest.mark.slow
def test_att_capnet_has_the_same_loss_on_two_devices(toy_data, tmp_path):
    options = {"preset": "capsnet_nyt", "settings": ("epochs=1", "width=16")}
    for process in [start(toy_data, tmp_path / str(n), devices=n, **options) for n in (1, 2)]:
        finish(process)
    assert losses(tmp_path / "2") == pytest.approx(losses(tmp_path / "1"), rel=1e-3)


@pytest.mark.slow
def test_a_busy_port_is_named(toy_data, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        flags = f"--coordinator=127.0.0.1:{busy.getsockname()[1]}", "--processes=2", "--process=0"
        assert "with a free port" in finish(start(toy_data, tmp_path, *flags), status=1)


def start_line(folder, troubles):
    """Two processes of two devices each, which fit a line."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    words = sys.executable, Path(__file__).with_name("line_host.py")
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "2", "no_proxy": "127.0.0.1"}
    options = {"env": environment, "stderr": subprocess.PIPE, "text": True}
    return [
        subprocess.Popen([*words, folder / str(n), address, str(n), trouble], **options)
        for n, trouble in enumerate(troubles)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("troubles", [("", "start"), ("", "first step"), ("last save", "")])
def test_the_others_wait_for_a_late_process(tmp_path, troubles):
    for process in start_line(tmp_path, troubles):
        finish(process)
    assert [path.name for path in (tmp_path / "0/state").iterdir()] == ["step-00000090"]


@pytest.mark.slow
@pytest.mark.parametrize("troubles", [("SIGTERM", ""), ("", "SIGTERM")])
def test_sigterm_to_one_process_saves_and_stops_all(tmp_path, troubles):
    leader, _ = (finish(process, status=130) for process in start_line(tmp_path, troubles))
    assert "resumes from step 50" in leader
    assert all("Resuming at step 50" in finish(p) for p in start_line(tmp_path, ("", "")))


def test_a_name_that_means_loopback_here_is_refused(monkeypatch):
    found = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.1.1", 1234))]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
    monkeypatch.setattr(socket, "create_server", None)
    refusal = pytest.raises(FactlinkError, match=r"means 127\.0\.1\.1, which no other host")
    with refusal, parallel.joined("node0:1234", 2, 0):
        pass
