"""A run's folder: what it was started with, and the lock that keeps a second run out."""

import contextlib
import functools
import hashlib
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from factlink_core.errors import FactlinkError
from factlink_core.io import files, scratch
from factlink_core.training import checkpoint
from factlink_core.training.config import TrainConfig, differences

RUN, METRICS, STATE, CURVES, _LOCK = "run.json", "metrics.jsonl", "state", "curves", "run.lock"
KB = "kb"
"""The folder of a workdir that holds the run's knowledge base."""
_PATHS = "start_from", "vectors", "pretrained"


@contextlib.contextmanager
def claim(
    workdir: Path, config: TrainConfig, data: Path, inputs: Mapping[str, Path]
) -> Iterator[None]:
    """Holds the workdir for a run. One that was trained with other values or data is refused.

    `data` is the folder of the corpus, and `inputs` the files that shape the model.
    """
    if workdir.exists() and not recorded_data(workdir) and not _is_unused(workdir):
        raise FactlinkError(f"{workdir}: other files are already there. Choose a new --workdir.")
    workdir.mkdir(parents=True, exist_ok=True)
    digest = functools.cache(_digest)  # A folder may be given several times.
    digests = {part: digest(path) for part, path in inputs.items()}
    run = {"config": config.to_record(), "data": str(data.resolve()), "inputs": digests}
    try:
        lock = filelock.FileLock(workdir / _LOCK).acquire(blocking=False)
    except filelock.Timeout as error:
        raise FactlinkError(
            f"{workdir}: another run is using it. Wait for that one, or choose a new --workdir."
        ) from error
    with lock, files.naming(workdir):
        if has_started(workdir):
            _require_same(workdir, files.read_json(workdir / RUN), run, type(config))
        scratch.remove_partial(workdir)
        # One that a kill left empty looks new to others, but only the lock's holder writes these.
        for name in (f".{RUN}", f".{METRICS}", f"{STATE}/.*", f"{checkpoint.BEST}/.*"):
            for left in workdir.glob(f"{name}.*.partial"):
                shutil.rmtree(left)
        files.write_json(workdir / RUN, run)
        yield


def has_started(workdir: Path) -> bool:
    """Whether anything that was learnt has been saved."""
    return any(checkpoint.newest(workdir / part) for part in (STATE, checkpoint.BEST))


def recorded_data(path: Path) -> Path | None:
    """The corpus that the run in this folder was trained on, or None if it is no workdir."""
    match files.read_json(path / RUN) if (path / RUN).is_file() else None:
        case {"config": dict(), "inputs": dict(), "data": str(data)}:
            return Path(data)
    return None


def recorded_run(workdir: Path) -> list[Any]:
    """The config and the digests of the data. Where a host keeps its files is no part of it."""
    run = files.read_json(workdir / RUN)
    return [{k: v for k, v in run["config"].items() if k not in _PATHS}, run["inputs"]]


def _is_unused(workdir: Path) -> bool:
    return workdir.is_dir() and all(
        name == _LOCK or Path(name).match(f".{RUN}.*.partial") for name in files.listing(workdir)
    )


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for line in files.read_lines(path):
        digest.update(line.encode())
    return digest.hexdigest()


def _require_same(
    workdir: Path, old: dict[str, Any], new: dict[str, Any], kind: type[TrainConfig]
) -> None:
    """A key that is newer than the run had its default, and one that is gone does not count.

    The best precision depends on the machine, and the saved state is float32 in either.
    """
    changes = [
        f"{key} was {before} and is now {value}"
        for key, value in new["config"].items()
        if (before := old["config"].get(key, getattr(kind, key, None))) != value
        and key != "precision"
    ] + [f"the {part} data has changed" for part in differences(old["inputs"], new["inputs"])]
    if changes:
        raise FactlinkError(
            f"{workdir}: holds a different run: {'; '.join(changes)}. "
            "Go back to that, or choose a new --workdir."
        )
