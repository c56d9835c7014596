"""`factlink experiments`."""

import argparse
import dataclasses
from pathlib import Path

from capsnet_jax.config import CapsNetConfig
from capsnet_jax.experiments.suite import REPORT, run_experiments
from factlink.cli.overlap import require_apart
from factlink.data.corpora import data_path
from factlink.inputs import resources
from factlink.inputs.models import MODELS, capsnet_for
from factlink_core.errors import FactlinkError
from factlink_core.training.config import load_preset, with_settings


def run(args: argparse.Namespace) -> None:
    preset = resources.preset_path(args.config)
    config = with_settings(load_preset(preset), args.set)
    if not isinstance(config, CapsNetConfig):
        raise FactlinkError(f"{preset}: the experiments are Att-CapNet's. Give a capsnet_ preset.")
    workdir = args.workdir or Path("runs", f"{preset.stem}_grid")
    require_apart(args, workdir, config)
    data, epochs = data_path(args.data, MODELS["capsnet"].corpora), args.epochs or config.epochs
    config = dataclasses.replace(capsnet_for(config, data), epochs=epochs)
    run_experiments(config, data, workdir, seeds=max(1, args.seeds), baselines=args.baselines)
    print((workdir / REPORT).read_text("utf-8"), end="")
