"""Training each compared model under one budget, and keeping its answers on the test split."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.scoring import Results
from capsnet_jax.predictor import Predictor
from capsnet_jax.task import train_capsnet
from factlink_core.io import files
from factlink_core.training.workdir import METRICS

logger = logging.getLogger(__name__)

MAIN = "Att-CapNet (RNN)"
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    MAIN: ("capsnet", {}),
    "Max-pooling+CNN": ("max_cnn", {"encoder": "cnn", "clustering": "max"}),
    "Max-pooling+RNN": ("max_rnn", {"clustering": "max"}),
    "Avg+RNN": ("avg_rnn", {"clustering": "average"}),
    "Att+RNN": ("att_rnn", {"clustering": "attention"}),
    "Att-CapNet (CNN)": ("capsnet_cnn", {"encoder": "cnn"}),
    "Att-CapNet, dynamic routing": ("dynamic_routing", {"routing": "dynamic"}),
    "Att-CapNet, fixed margin": ("fixed_margin", {"margin": "fixed"}),
}
"""Each model's title, its folder, and how its config differs."""


@dataclasses.dataclass(frozen=True)
class Run:
    title: str
    workdir: Path
    results: Results
    history: list[dict[str, Any]]


def run_variants(
    config: CapsNetConfig, data: Path, test: Sequence[Pair], workdir: Path
) -> list[Run]:
    """The main model first."""
    return [
        _run(title, dataclasses.replace(config, **changes), data, test, workdir / folder)
        for title, (folder, changes) in VARIANTS.items()
    ]


def run_seeds(
    config: CapsNetConfig, seeds: int, data: Path, test: Sequence[Pair], workdir: Path
) -> list[Run]:
    return [
        _run(f"seed {n}", dataclasses.replace(config, seed=n), data, test, workdir / f"seed_{n}")
        for n in range(config.seed, config.seed + seeds)
    ]


def _run(title: str, config: CapsNetConfig, data: Path, test: Sequence[Pair], workdir: Path) -> Run:
    logger.info("%s, %d epochs.", title, config.epochs)
    train_capsnet(config, data, workdir)
    results = Predictor(TrainedCapsNet.load(workdir)).results(test)
    history = [row for _, row in files.read_records(workdir / METRICS)]
    return Run(title, workdir, results, history)
