"""`factlink train` and `train.py`."""

import argparse
import dataclasses
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bed_jax.config import BedConfig
from bed_jax.training import train_bed
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.training import train_capsnet
from factlink.data.corpora import data_path
from factlink.inputs import resources
from factlink_core.errors import FactlinkError
from factlink_core.training import parallel
from factlink_core.training.config import load_preset, with_settings


def run(args: argparse.Namespace) -> None:
    preset = resources.preset_path(args.config)
    config = with_settings(load_preset(preset), args.set)
    if not isinstance(config, BedConfig | CapsNetConfig):
        raise FactlinkError(f"{preset}: make its `config` a BedConfig or a CapsNetConfig.")
    hosts = args.coordinator, args.processes, args.process
    if any(value is not None for value in hosts):
        if None in hosts or args.process >= args.processes:
            raise FactlinkError(
                "Several hosts need --coordinator, --processes, and a --process below that."
            )
        parallel.join(*hosts)
    with tempfile.TemporaryDirectory(prefix="factlink-") as scratch:
        own = args.workdir or Path("runs", preset.stem)
        _train(config, args.data or [None], own if parallel.is_leader() else Path(scratch))


def _train(config: BedConfig | CapsNetConfig, data: Sequence[str | None], workdir: Path) -> None:
    if isinstance(config, CapsNetConfig):
        if len(data) > 1:
            raise FactlinkError("Att-CapNet trains on one corpus. Give --data once.")
        return train_capsnet(config, data_path(data[0], "capsnet"), workdir)
    named = config.start_from, config.teacher
    start_from, teacher = (name and str(resources.find_checkpoint(name)) for name in named)
    config = dataclasses.replace(config, start_from=start_from, teacher=teacher)
    first, *rest = (data_path(given, "bed") for given in data)
    return train_bed(config, first, workdir, rest)
