"""Checkpoints: Orbax arrays beside JSON. Loading one runs no code."""

import asyncio
import contextlib
import dataclasses
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp

from factlink_core.errors import FactlinkError
from factlink_core.io import files, scratch

FORMAT_VERSION = 1
MANIFEST = "checkpoint.json"
BEST = "best"
"""The folder of a workdir that holds its best checkpoint."""
_STEPS = "step-" + "[0-9]" * 8


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    model: str
    """Which model it is for: "bed" or "capsnet"."""
    settings: dict[str, Any]
    """The config, labels, threshold and other values small enough to read in the manifest."""
    tables: dict[str, Any]
    """Larger JSON values, such as the vocabulary, in a file each."""
    arrays: dict[str, Any]


def save_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    """Writes into an empty folder."""
    header = {"format_version": FORMAT_VERSION, "model": checkpoint.model}
    files.write_json(
        folder / MANIFEST, {**header, "tables": list(checkpoint.tables), **checkpoint.settings}
    )
    for name, table in checkpoint.tables.items():
        files.write_json(folder / f"{name}.json", table, indent=None)
    save_arrays(folder / "arrays", checkpoint.arrays)


def read_manifest(path: Path) -> tuple[Path, dict[str, Any]]:
    """The folder and the manifest of a checkpoint, or of a workdir's best one."""
    folder = path if (path / MANIFEST).is_file() else newest(path / BEST)
    if folder is None:
        cause = "holds no checkpoint" if path.exists() else "does not exist"
        raise FactlinkError(
            f"{path}: {cause}. Give a checkpoint folder, or the workdir of a run that has "
            "finished an epoch."
        )
    manifest = files.read_object(folder / MANIFEST)
    if (version := manifest.pop("format_version", None)) != FORMAT_VERSION:
        raise FactlinkError(
            f"{path}: the checkpoint has format version {version}, and this factlink reads "
            f"version {FORMAT_VERSION}. Upgrade factlink."
        )
    return folder, manifest


def describing_files(path: Path) -> dict[str, Path]:
    """The JSON files of a checkpoint, by which a run that starts from it knows it again."""
    return {file.name: file for file in sorted(read_manifest(path)[0].glob("*.json"))}


def load_checkpoint(path: Path, model: str) -> Checkpoint:
    folder, settings = read_manifest(path)
    if (found := settings.pop("model", None)) != model:
        raise FactlinkError(
            f'{path}: this is a checkpoint of the model "{found}", and this job needs one of '
            f'"{model}". Train one with a {model}_ preset.'
        )
    tables = {name: files.read_json(folder / f"{name}.json") for name in settings.pop("tables", [])}
    return Checkpoint(model, settings, tables, load_arrays(folder / "arrays"))


@contextlib.contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    """For the code that turns a checkpoint's values into a model."""
    try:
        yield
    except Exception as error:  # `tokenizers` raises the bare class.
        raise FactlinkError(
            f"{path}: the checkpoint is damaged ({error!r}). Restore it from a copy."
        ) from error


def save_arrays(folder: Path, tree: Any) -> None:
    """Saves host copies, so that the arrays open on any device."""
    try:
        with _checkpointer() as checkpointer:
            checkpointer.save(folder.resolve(), jax.device_get(tree))
    except ValueError as error:  # TensorStore gives the system's code only in its message.
        if not (code := re.search(r"os_error_code='(\d+)'", str(error))):
            raise
        raise OSError(int(code[1]), os.strerror(int(code[1])), str(folder)) from error
    # Orbax writes the folder's absolute path into its marker, and checkpoints get shared.
    (folder / "commit_success.txt").write_text("")


def load_arrays(folder: Path, like: Any = None) -> Any:
    """The saved tree, as dictionaries or with the structure of `like`."""
    try:
        with _checkpointer() as checkpointer:
            return checkpointer.restore(folder.resolve(), jax.device_get(like))
    except Exception as error:  # Orbax raises the bare class for a failed read.
        raise FactlinkError(
            f"{folder}: the arrays are missing or damaged. Restore them from a copy."
        ) from error


class _PatientHandler(ocp.type_handlers.NumpyHandler):
    """Lets all reads end before one fails: each that outlives Orbax's loop prints a traceback."""

    async def deserialize(self, infos: Sequence[Any], args: Sequence[Any] | None = None) -> Any:
        read, args = super().deserialize, args or [ocp.RestoreArgs()] * len(infos)
        reads = (read([info], [arg]) for info, arg in zip(infos, args, strict=True))
        arrays = []
        for result in await asyncio.gather(*reads, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result
            arrays += result
        return arrays


def _checkpointer() -> ocp.Checkpointer:
    """One that waits for no other process of the run."""
    own = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=own, active_processes={own})
    kinds = int, float, np.number, jax.Array
    registry = ocp.type_handlers.create_type_handler_registry(
        (np.ndarray, _PatientHandler()),
        *((k, ocp.type_handlers.get_type_handler(k)) for k in kinds),
    )
    handler = ocp.PyTreeCheckpointHandler(
        type_handler_registry=registry, multiprocessing_options=alone
    )
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


def step_folder(parent: Path, step: int) -> Path:
    return parent / f"step-{step:08d}"


def newest(parent: Path) -> Path | None:
    """The step folder with the highest number. A folder has such a name only when it is whole."""
    return max(parent.glob(_STEPS), default=None)


def keep_newest(parent: Path) -> None:
    """Removes older step folders, and any that a killed run left half written."""
    scratch.remove_partial(parent)
    for folder in sorted(parent.glob(_STEPS))[:-1]:
        shutil.rmtree(folder)
