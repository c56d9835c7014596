"""The reader as a task for the trainer, and a run from data folders to a workdir."""

import dataclasses
import itertools
import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from factlink_core.corpus.data_folder import find_part, require_part
from factlink_core.corpus.documents import Document
from factlink_core.kb.build import empty_kb
from factlink_core.metrics import best_threshold, counts_at
from factlink_core.training.checkpoint import Checkpoint, describing_files
from factlink_core.training.trainer import train
from factlink_core.training.workdir import claim
from reader_jax.checkpoint import TrainedReader
from reader_jax.config import ReaderConfig
from reader_jax.extractor import ReaderExtractor
from reader_jax.training.batches import Batch, Batches
from reader_jax.training.loss import losses, total_loss
from reader_jax.training.scoring import side_by_side
from reader_jax.training.sources import read_sources
from reader_jax.training.start import earlier_reader, starting_point

logger = logging.getLogger(__name__)

_HIGHEST_IF_ALIGNED = 0.5
"""Aligned labels lack true facts, and the threshold that scores best on them would drop those."""


def train_reader(
    config: ReaderConfig, data: Path, workdir: Path, more: Sequence[Path] = ()
) -> None:
    """Every folder with a dev split is scored, and the first must have one."""
    folders = [data, *more]
    inputs = {"dev": require_part(data, "dev")}
    for number, folder in enumerate(folders, 1):
        inputs[f"train {number}"] = require_part(folder, "train")
        parts = {part: find_part(folder, part) for part in ("dev", "entities", "relations")}
        inputs |= {
            f"{part} {number}": path
            for part, path in parts.items()
            if path and folder not in folders[: number - 1]
        }
    if config.start_from:
        earlier = describing_files(Path(config.start_from))
        inputs |= {f"start_from {name}": path for name, path in earlier.items()}
    with claim(workdir, config, data, inputs):
        train(lambda: ReaderTask(config, folders), config, workdir)


class ReaderTask:
    """An example is one row, filled with texts that are drawn at random."""

    def __init__(self, config: ReaderConfig, folders: Sequence[Path]) -> None:
        earlier = earlier_reader(config)
        sources = self._sources = read_sources(folders, earlier)
        self._trained = starting_point(config, sources, earlier)
        config = self._config = self._trained.config
        self._frozen = jax.device_put(_frozen_parts(self._trained))
        self._batches = Batches(self._trained, sources)
        steps = math.ceil(self._batches.tokens / (config.window * config.batch_size))
        self.buckets = [0] * (max(steps, config.epoch_steps) * config.batch_size)
        logger.info("An epoch has %s tokens.", f"{self._batches.tokens:,}")
        self._extractor = ReaderExtractor(
            dataclasses.replace(self._trained, params=None), empty_kb()
        )

    def batch(self, indices: Sequence[int], rng: np.random.Generator) -> Batch:
        """The frozen parts go with each batch, so that they are not compiled into the step."""
        return self._batches.draw(len(indices), rng)._replace(frozen=self._frozen)

    def init(self, key: jax.Array) -> Any:
        batch = self._batches.draw(1, np.random.default_rng(0))
        start = jax.jit(lambda key: self._trained.model.init(key, batch, method=losses)["params"])
        params = start(key) | self._trained.params
        encoder = {k: v for k, v in params["pretrained"].items() if k not in self._frozen}
        return jax.tree.map(jnp.array, params | {"pretrained": encoder})

    def loss(self, params: Any, batch: Batch, key: jax.Array) -> Any:
        variables = {"params": _whole(params, batch.frozen)}
        return self._trained.model.apply(variables, batch, method=total_loss, rngs={"dropout": key})

    def evaluate(self, params: Any) -> dict[str, float]:
        """From raw text. One threshold serves all dev splits.

        A split with no typed mentions is read with its folder's entities alone, if there are any.
        """
        self._extractor.network.use(_whole(params, self._frozen))
        splits: dict[str, Any] = {}
        for source in (source for source in self._sources if source.dev):
            bare = (Document(number, lesson.text) for number, lesson in enumerate(source.dev))
            kb = None if any(lesson.marks_names for lesson in source.dev) else source.kb
            found = self._extractor.on(kb).extract(bare, 0.1, new_entities=kb is None)
            pairs = map(side_by_side, source.dev, found, itertools.repeat(source.judged))
            name = source.name + f"_{len(splits) + 1}" * (source.name in splits)
            splits[name] = tuple(zip(*pairs, strict=True))
        gold, predicted = ([d for own in splits.values() for d in own[side]] for side in (0, 1))
        threshold, counts = best_threshold(gold, predicted, self._config.min_precision)
        is_aligned = any(lesson.aligned for source in self._sources for lesson in source.dev)
        if is_aligned and threshold > _HIGHEST_IF_ALIGNED and not self._config.min_precision:
            threshold, counts = _HIGHEST_IF_ALIGNED, counts_at(gold, predicted, _HIGHEST_IF_ALIGNED)
        each = {
            f"f1_{name}": counts_at(truth, guess, threshold).f1
            for name, (truth, guess) in splits.items()
            if len(splits) > 1
        }
        return counts.to_dict() | each | {"threshold": threshold}

    def checkpoint(self, params: Any, scores: dict[str, float]) -> Checkpoint:
        whole = _whole(params, self._frozen)
        return dataclasses.replace(
            self._trained, params=whole, threshold=scores["threshold"]
        ).to_checkpoint()


def _frozen_parts(trained: TrainedReader) -> dict[str, Any]:
    """Of a pretrained encoder: the word embeddings, and all that lies below its trained layers."""
    if not trained.config.pretrained:
        return {}
    layers = [f"layer_{number}" for number in range(trained.config.frozen_layers)]
    names = ["word", "norm", *layers] if layers else ["word"]
    return {name: part for name, part in trained.params["pretrained"].items() if name in names}


def _whole(params: Any, frozen: dict[str, Any]) -> Any:
    return params | {"pretrained": params["pretrained"] | frozen}
