"""What a run writes to its workdir as it goes: its state, its best checkpoint and its curves."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from factlink_core.io import files
from factlink_core.training import checkpoint
from factlink_core.training.workdir import CURVES, METRICS, STATE


@dataclasses.dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, float]] = dataclasses.field(default_factory=list)
    """A row for each finished epoch."""


def read_progress(workdir: Path) -> Progress:
    saved = checkpoint.newest(workdir / STATE)
    return Progress(**files.read_json(saved / "progress.json")) if saved else Progress()


def describe_saved(workdir: Path) -> str:
    """What a run that stops now leaves on disk."""
    step, best = read_progress(workdir).step, checkpoint.newest(workdir / checkpoint.BEST)
    state = f"resumes from step {step}" if step else "starts again, since no step was saved"
    kept = f"The best checkpoint is {best}." if best else "There is no checkpoint yet."
    return f"{workdir}: the same command {state}. {kept}"


def read_state(workdir: Path, fresh: Any) -> Any:
    saved = checkpoint.newest(workdir / STATE)
    return checkpoint.load_arrays(saved / "arrays", fresh) if saved else fresh


def save_state(workdir: Path, state: Any, progress: Progress) -> None:
    folder = checkpoint.step_folder(workdir / STATE, progress.step)
    with files.replacing_folder(folder, overwrite=True) as scratch:
        checkpoint.save_arrays(scratch / "arrays", state)
        files.write_json(scratch / "progress.json", dataclasses.asdict(progress))
    checkpoint.keep_newest(workdir / STATE)


def save_epoch(
    workdir: Path, progress: Progress, make_checkpoint: Callable[[], checkpoint.Checkpoint]
) -> None:
    """For the last row of the history. It comes before the state, so a kill only repeats it."""
    folder = checkpoint.step_folder(workdir / checkpoint.BEST, progress.step)
    is_best = all(progress.history[-1]["dev_f1"] >= row["dev_f1"] for row in progress.history)
    if is_best and not folder.exists():
        with files.replacing_folder(folder) as scratch:
            checkpoint.save_checkpoint(scratch, make_checkpoint())
    checkpoint.keep_newest(folder.parent)
    files.write_records(workdir / METRICS, progress.history)


class Curves:
    """TensorBoard's event files. A resumed run replaces the points after its step."""

    def __init__(self, workdir: Path, step: int) -> None:
        from tensorboardX import SummaryWriter  # Here, since it imports PyTorch if installed.

        folder = str((workdir / CURVES).resolve())
        self._writer = SummaryWriter(folder, purge_step=step + 1, flush_secs=5)

    def add(self, group: str, values: Mapping[str, float], step: int) -> None:
        for name, value in values.items():
            self._writer.add_scalar(f"{group}/{name}", value, step)

    def close(self) -> None:
        self._writer.close()
