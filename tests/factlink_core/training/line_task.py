"""A task that fits a line. As a script it trains, and kills itself at the n-th change on disk."""

import os
import signal
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from factlink_core.training.checkpoint import Checkpoint
from factlink_core.training.config import TrainConfig
from factlink_core.training.trainer import train
from factlink_core.training.workdir import claim

CONFIG = TrainConfig(epochs=3, batch_size=2, learning_rate=0.05, save_seconds=0)
XS = np.linspace(-1, 1, 60, dtype=np.float32)


class LineTask:
    buckets = (0, 1) * 30

    def __init__(self, scores=None, nan_from=None):
        self.scores, self.nan_from, self.batches = scores, nan_from, 0

    def batch(self, indices, rng):
        self.batches += 1
        is_nan = self.nan_from is not None and self.batches >= self.nan_from
        return XS[indices] + np.float32(np.nan if is_nan else rng.normal(0, 0.01))

    def init(self, key):
        return {"slope": jax.random.normal(key), "pretrained": jnp.zeros(())}

    def loss(self, params, x, key):
        y = 2 * x + 1 + 0.1 * jax.random.normal(key, x.shape)
        return jnp.mean((params["slope"] * x + params["pretrained"] - y) ** 2)

    def evaluate(self, params):
        return {"f1": self.scores.pop(0) if self.scores else -abs(float(params["slope"]) - 2)}

    def checkpoint(self, params, scores):
        return Checkpoint("line", scores, {}, params)


def run(workdir, task=None, config=CONFIG, inputs=None):
    with claim(workdir, config, workdir, inputs or {}):
        train(lambda: task or LineTask(), config, workdir)


if __name__ == "__main__":
    left = [int(sys.argv[2])]

    def count_down(event, _):
        if event in ("os.rename", "os.remove", "os.rmdir"):
            left[0] -= 1
            if not left[0]:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count_down)
    run(Path(sys.argv[1]))
