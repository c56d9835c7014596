"""`factlink train` and `train.py`."""

import argparse
import dataclasses
from pathlib import Path

from bed_jax.config import BedConfig
from bed_jax.training import train_bed
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.training import train_capsnet
from factlink import resources
from factlink.corpora import data_path
from factlink_core.config import load_preset, with_settings
from factlink_core.errors import FactlinkError


def run(args: argparse.Namespace) -> None:
    preset = resources.preset_path(args.config)
    config = with_settings(load_preset(preset), args.set)
    workdir = args.workdir or Path("runs", preset.stem)
    data, *more = args.data or [None]
    match config:
        case BedConfig():
            if config.start_from == "bundled":
                config = dataclasses.replace(config, start_from=str(resources.MODEL))
            first, *rest = (data_path(given, "bed") for given in (data, *more))
            train_bed(config, first, workdir, rest)
        case CapsNetConfig() if more:
            raise FactlinkError("Att-CapNet trains on one corpus. Give --data once.")
        case CapsNetConfig():
            train_capsnet(config, data_path(data, "capsnet"), workdir)
        case _:
            raise FactlinkError(f"{preset}: make its `config` a BedConfig or a CapsNetConfig.")
