import dataclasses
import logging
import re
import runpy
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.nn import profiling
from factlink_core.training import trainer
from factlink_core.training.checkpoint import load_checkpoint
from factlink_core.training.optimiser import kept_params, make_optimiser, make_schedule
from factlink_core.training.workdir import claim

SCRIPT = Path(__file__).with_name("line_task.py")
line = SimpleNamespace(**runpy.run_path(str(SCRIPT)))


def outcome(workdir):
    arrays = load_checkpoint(workdir, "line").arrays
    rows = [row | {"seconds": 0} for _, row in files.read_records(workdir / "metrics.jsonl")]
    return {name: float(value) for name, value in arrays.items()}, rows


@pytest.fixture(scope="module")
def whole_run(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("whole")
    line.run(workdir)
    return workdir


def test_training_fits_the_line(whole_run):
    assert outcome(whole_run)[0] == pytest.approx({"slope": 2, "pretrained": 1}, abs=0.4)


@pytest.mark.parametrize(
    "kills",
    [(9, 30), pytest.param((1, 2, 3, 5, 8, 11, 13, 15, 17, 19, 21), marks=pytest.mark.slow)],
)
def test_a_killed_run_resumes_to_the_same_result(tmp_path, whole_run, kills):
    for changes in kills:
        process = subprocess.run([sys.executable, SCRIPT, tmp_path, str(changes)], check=False)
        assert process.returncode == -signal.SIGKILL
    line.run(tmp_path)
    assert outcome(tmp_path) == outcome(whole_run)
    assert not list(tmp_path.rglob("*.partial"))


def test_a_checkpoint_holds_no_path_of_its_machine(whole_run):
    parts = [path for path in (whole_run / "best").rglob("*") if path.is_file()]
    assert parts and not any(whole_run.name.encode() in path.read_bytes() for path in parts)


def test_a_finished_run_does_nothing(whole_run):
    task = line.LineTask()
    line.run(whole_run, task)
    assert task.batches == 0


@pytest.mark.parametrize(
    ("scores", "epochs"), [([0.2, 0.7, 0.5, 0.7], 4), ([0, 0, 0, 0.1, 0, 0], 6)]
)
def test_a_run_stops_once_dev_has_stopped_rising(tmp_path, scores, epochs):
    config = dataclasses.replace(line.CONFIG, epochs=9, patience=2)
    for _ in range(2):
        line.run(tmp_path, line.LineTask(scores=list(scores)), config)
        assert len(outcome(tmp_path)[1]) == epochs


def test_the_best_epoch_is_kept(tmp_path):
    line.run(tmp_path, line.LineTask(scores=[0.2, 0.7, 0.5]))
    assert load_checkpoint(tmp_path, "line").settings == {"f1": 0.7}
    assert [path.name for path in (tmp_path / "best").iterdir()] == ["step-00000060"]


def test_nan_stops_with_the_last_good_checkpoint(tmp_path, whole_run):
    with pytest.raises(FactlinkError, match=r"NaN by step 50.*step-00000030"):
        line.run(tmp_path, line.LineTask(nan_from=45))
    assert outcome(tmp_path)[1] == outcome(whole_run)[1][:1]
    line.run(tmp_path)
    assert outcome(tmp_path) == outcome(whole_run)


@pytest.mark.parametrize(
    ("warmup", "rates"), [(0.5, [2, 4, 6, 4.5, 3, 1.5]), (0.0, [6, 5, 4, 3, 2, 1])]
)
def test_the_rate_rises_and_falls_with_no_idle_step(warmup, rates):
    schedule = make_schedule(line.TrainConfig(learning_rate=6, warmup=warmup), 6)
    assert [float(schedule(step)) for step in range(6)] == pytest.approx(rates)


def test_the_rate_can_stay_constant():
    schedule = make_schedule(line.TrainConfig(learning_rate=6, warmup=0, final_rate=1), 6)
    assert [float(schedule(step)) for step in range(6)] == [6] * 6


def test_with_no_terminal_progress_comes_as_lines(tmp_path, whole_run, monkeypatch, caplog):
    task = line.LineTask()  # On this clock, each step takes two seconds.
    monkeypatch.setattr(trainer, "time", SimpleNamespace(monotonic=lambda: 2.0 * task.batches))
    with caplog.at_level(logging.INFO, "factlink_core"):
        line.run(tmp_path, task)
    assert re.findall(r"Step (\d+) of 90", caplog.text) == ["15", "30", "45", "60", "75", "90"]
    loss = outcome(whole_run)[1][1]["loss"]
    assert f"Step 60 of 90, in epoch 2: loss {loss:.3f}, about 01:00 left." in caplog.messages


@pytest.mark.parametrize(
    ("batches", "said"),
    [
        (5, "starts again, since no step was saved. There is no checkpoint yet"),
        (25, "resumes from step 20. There is no checkpoint yet"),
        (55, "resumes from step 50. The best checkpoint is .*step-00000030"),
    ],
)
def test_an_interrupt_says_what_was_saved(tmp_path, caplog, batches, said):
    class Interrupted(line.LineTask):
        def batch(self, indices, rng):
            if self.batches == batches:
                raise KeyboardInterrupt
            return super().batch(indices, rng)

    with caplog.at_level(logging.INFO, "factlink_core"), pytest.raises(KeyboardInterrupt):
        line.run(tmp_path, Interrupted())
    assert re.search(said, caplog.messages[-1])


def test_pretrained_parameters_have_their_own_rate(tmp_path):
    line.run(tmp_path, config=dataclasses.replace(line.CONFIG, pretrained_rate=0))
    assert outcome(tmp_path)[0]["pretrained"] == 0


def test_a_changed_config_or_data_is_refused(tmp_path):
    data, workdir = tmp_path / "train", tmp_path / "run"
    data.write_text("a")
    config = dataclasses.replace(line.CONFIG, epochs=1)
    line.run(workdir, config=config, inputs={"train": data})
    with pytest.raises(FactlinkError, match="epochs was 1 and is now 3"):
        line.run(workdir, inputs={"train": data})
    data.write_text("b")
    with pytest.raises(FactlinkError, match="the train data has changed"):
        line.run(workdir, config=config, inputs={"train": data})


def test_a_run_may_go_on_in_another_precision(tmp_path):
    config = dataclasses.replace(line.CONFIG, epochs=1)
    line.run(tmp_path, config=config)
    line.run(tmp_path, config=dataclasses.replace(config, precision="bfloat16"))
    assert files.read_json(tmp_path / "run.json")["config"]["precision"] == "bfloat16"


def test_a_workdir_in_use_or_with_other_files_is_refused(tmp_path):
    with (
        claim(tmp_path / "run", line.CONFIG, tmp_path, {}),
        pytest.raises(FactlinkError, match="another run"),
    ):
        line.run(tmp_path / "run")
    with pytest.raises(FactlinkError, match="other files"):
        line.run(tmp_path)


def test_profiling_changes_no_weight(tmp_path, whole_run):
    with profiling.profiled(profile := profiling.Profile(tmp_path / "trace")):
        line.run(tmp_path / "run")
    assert outcome(tmp_path / "run") == outcome(whole_run)
    assert profile.has_trace and [kernel.calls for kernel in profile.kernels] == [90]


@pytest.mark.slow
def test_tensorboard_reads_the_curves(whole_run):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    read, rows = events.EventAccumulator(str(whole_run / "curves")).Reload(), outcome(whole_run)[1]
    assert [point.step for point in read.Scalars("train/loss")] == [20, 30, 50, 60, 80, 90]
    assert [p.value for p in read.Scalars("dev/f1")] == pytest.approx([r["dev_f1"] for r in rows])


def test_accumulated_batches_give_the_updates_of_larger_ones():
    def fitted(batches, accumulation):
        config = dataclasses.replace(line.CONFIG, accumulation=accumulation, clip_norm=100.0)
        optimiser, params = make_optimiser(config, len(batches)), {"slope": np.float32(0)}
        state = trainer.State(params, optimiser.init(params), 0.0)
        for number, x in enumerate(batches):
            state = trainer.train_step(
                squared_error, optimiser, state, x, jax.random.key(0), number
            )
        return float(state.params["slope"])

    def squared_error(params, x, _):
        return ((params["slope"] * x - x**3) ** 2).mean()

    parts = np.split(line.XS, 5)
    larger = [np.concatenate(parts[:2]), np.concatenate(parts[2:4]), parts[4]]
    assert fitted(parts, 2) == pytest.approx(fitted(larger, 1), rel=1e-5)
    assert fitted(parts, 2) != pytest.approx(fitted(parts, 1), rel=1e-2)


def test_a_run_resumes_between_two_accumulated_batches(tmp_path):
    class Stopped(line.LineTask):
        def batch(self, indices, rng):
            if self.batches == 25:
                raise KeyboardInterrupt
            return super().batch(indices, rng)

    config = dataclasses.replace(line.CONFIG, accumulation=7)
    with pytest.raises(KeyboardInterrupt):
        line.run(tmp_path / "stopped", Stopped(), config)
    for name in ("stopped", "whole"):
        line.run(tmp_path / name, config=config)
    assert outcome(tmp_path / "stopped") == outcome(tmp_path / "whole")


@pytest.mark.parametrize("accumulation", [1, 2])
def test_the_average_follows_the_weights_of_each_update(accumulation):
    config = dataclasses.replace(line.CONFIG, averaging=0.5, accumulation=accumulation)
    optimiser, params = make_optimiser(config, 4 * accumulation), {"slope": np.float32(3)}
    state, slopes = trainer.State(params, optimiser.init(params), 0.0), []
    for _ in range(4 * accumulation):
        state = trainer.train_step(
            lambda params, *_: params["slope"] ** 2, optimiser, state, None, jax.random.key(0), 0
        )
        slopes.append(state.params["slope"])
    expected = np.dot(slopes[accumulation - 1 :: accumulation], [0, 1 / 6, 1 / 3, 1 / 2])
    assert kept_params(state.params, state.optimiser)["slope"] == pytest.approx(expected, abs=1e-5)


def test_averaged_weights_are_saved_and_resumed_but_do_not_steer(tmp_path, whole_run):
    config = dataclasses.replace(line.CONFIG, averaging=0.3)
    line.run(tmp_path / "whole", config=config)
    with pytest.raises(FactlinkError, match="NaN"):
        line.run(tmp_path / "resumed", line.LineTask(nan_from=45), config)
    line.run(tmp_path / "resumed", config=config)
    (weights, rows), (plain_weights, plain_rows) = outcome(tmp_path / "whole"), outcome(whole_run)
    assert outcome(tmp_path / "resumed") == (weights, rows)
    assert [row["loss"] for row in rows] == pytest.approx([row["loss"] for row in plain_rows])
    assert weights != pytest.approx(plain_weights, abs=1e-3)
