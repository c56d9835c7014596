"""Training each compared model with each seed, and keeping its answers on the test split."""

import dataclasses
import logging
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.scoring import Results
from capsnet_jax.experiments.models import Model
from capsnet_jax.predictor import Predictor
from capsnet_jax.task import train_capsnet
from factlink_core.io import files
from factlink_core.training.workdir import METRICS

logger = logging.getLogger(__name__)


class Run(NamedTuple):
    workdir: Path
    results: Results
    history: list[dict[str, Any]]

    @property
    def best(self) -> dict[str, Any]:
        """The epoch whose checkpoint gave the results."""
        return max(self.history, key=lambda row: (row["dev_f1"], row["epoch"]))

    @property
    def late_gain(self) -> float:
        """What the last quarter of the epochs added to the best dev F1: little, at convergence."""
        scores = [row["dev_f1"] for row in self.history]
        return max(scores) - max(scores[: 3 * len(scores) // 4], default=0)


class Trial(NamedTuple):
    """A model, with a run for each seed."""

    model: Model
    runs: list[Run]

    def results(self, rows: np.ndarray | None = None) -> list[Results]:
        """Each seed's, on the test split or on some rows of it."""
        return [run.results if rows is None else run.results.subset(rows) for run in self.runs]


@dataclasses.dataclass(frozen=True)
class Grid:
    data: Path
    test: Sequence[Pair]
    workdir: Path
    seeds: int

    def train(self, model: Model) -> Trial:
        return Trial(model, [self._run(model, n, model.config) for n in range(self.seeds)])

    def train_on_dev(self, trial: Trial) -> Trial:
        """Each run again, on dev too, with the epochs and the threshold that dev chose."""
        title, folder, config = trial.model
        config = dataclasses.replace(config, train_on_dev=True, tune_threshold=False, patience=0)
        model, runs = Model(f"{title}, on train and dev", f"{folder}_all", config), []
        for n, run in enumerate(trial.runs):
            chosen = {"epochs": run.best["epoch"]} if trial.model.config.patience else {}
            if trial.model.config.tune_threshold:
                chosen["threshold"] = run.best["dev_threshold"]
            runs.append(self._run(model, n, dataclasses.replace(config, **chosen)))
        return Trial(model, runs)

    def _run(self, model: Model, number: int, config: CapsNetConfig) -> Run:
        seed = config.seed + number
        workdir = self.workdir / f"{model.folder}_{seed}"
        logger.info("%s, seed %d.", model.title, seed)
        train_capsnet(dataclasses.replace(config, seed=seed), self.data, workdir)
        results = self._results(workdir)
        jax.clear_caches()  # No later run uses this one's compiled code, and a grid has dozens.
        return Run(workdir, results, [row for _, row in files.read_records(workdir / METRICS)])

    def _results(self, workdir: Path) -> Results:
        """A finished run keeps its scores, so that a grid resumes without scoring again."""
        predictor = Predictor(TrainedCapsNet.load(workdir))
        digest = zlib.crc32(repr([(p.text, p.head, p.tail) for p in self.test]).encode())
        if not (kept := workdir / f"test-{digest:08x}.npy").exists():
            with files.replacing_path(kept) as scratch, scratch.open("wb") as stream:
                np.save(stream, predictor.score(self.test))
        scores = np.load(kept)
        return Results.of(self.test, predictor.trained.relations, scores, predictor.decide(scores))
