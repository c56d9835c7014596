"""`factlink train` and `train.py`."""

import argparse
import contextlib
import dataclasses
from pathlib import Path
from typing import Any

from factlink.cli.overlap import require_apart
from factlink.data.corpora import data_path
from factlink.inputs import resources
from factlink.inputs.models import model_of_config
from factlink_core.errors import FactlinkError
from factlink_core.io.scratch import temporary_folder
from factlink_core.training import parallel
from factlink_core.training.config import TrainConfig, load_preset, with_settings


def run(args: argparse.Namespace) -> None:
    preset = resources.preset_path(args.config)
    settings = [*args.set, f"precision={args.precision}"] if args.precision else args.set
    config = with_settings(load_preset(preset), settings)
    model = model_of_config(config, preset)
    hosts = args.coordinator, args.processes, args.process
    is_alone = all(value is None for value in hosts)
    if not is_alone and (None in hosts or args.process >= args.processes):
        raise FactlinkError(
            "Several hosts need --coordinator, --processes, and a --process below that."
        )
    own = args.workdir or Path("runs", preset.stem)
    require_apart(args, own, config)
    with (
        contextlib.nullcontext() if is_alone else parallel.joined(*hosts),
        temporary_folder() as scratch,
    ):
        first, *rest = (data_path(given, model.corpora) for given in args.data or [None])
        workdir = own if parallel.is_leader() else scratch
        model.train(_with_checkpoints_found(config), first, workdir, rest)


def _with_checkpoints_found(config: TrainConfig) -> TrainConfig:
    """A config may name a checkpoint as `--checkpoint` does."""
    start = getattr(config, "start_from", "")
    found: Any = {"start_from": str(resources.find_checkpoint(start))} if start else {}
    return dataclasses.replace(config, **found)
