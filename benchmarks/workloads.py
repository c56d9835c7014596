"""Both models at the papers' sizes, with random weights and batches, as plain arrays."""

from typing import Any

import jax
import numpy as np
from flax.traverse_util import flatten_dict

from bed_jax.batches import Sentences, pack
from bed_jax.candidates.finder import EVIDENCE
from bed_jax.config import BedConfig
from bed_jax.examples import Targets
from bed_jax.model import Bed
from capsnet_jax.batches import Inputs
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.model import CapsNet
from factlink_core.nn.recurrent import GRU, BiLSTM

BED = Bed(BedConfig(dropout=0.0), vocabulary_size=61_000, relations=158)
CAPSNET = CapsNet(CapsNetConfig(), vocabulary_size=40_000, relations=53)
TRIPLES = 2
_SENTENCE, _CAPSNET_SENTENCE = 32, 96
_DISTINCT, _ENTITY_TOKENS = 0.65, 9
"""The share of a batch's candidates that differ, and the mean length of their texts."""

Arrays = dict[str, Any]


def bed_batch(size: int) -> Arrays:
    rng, width = np.random.default_rng(0), BED.config.candidates

    def tokens(*shape: int) -> np.ndarray:
        ids = rng.integers(3, BED.vocabulary_size, shape)
        return np.stack([ids, ids % 5], axis=-1).astype(np.int32)

    count = max(width, int(_DISTINCT * size * width))
    lengths = np.minimum(1 + rng.geometric(1 / (_ENTITY_TOKENS - 1), count), 32)
    return {
        "tokens": tokens(size, _SENTENCE),
        "texts": tokens(count, 32) * (np.arange(32) < lengths[:, None])[..., None],
        "lengths": lengths,
        "entity": np.resize(np.arange(count, dtype=np.int32), (size, width)),
        "chosen": rng.integers(width, size=(size, TRIPLES, 2)),
        "relations": rng.integers(BED.relations, size=(size, TRIPLES)),
    }


def bed_inputs(batch: Arrays) -> tuple[Sentences, Any, Targets]:
    size, width = batch["entity"].shape
    texts = [text[:length] for text, length in zip(batch["texts"], batch["lengths"], strict=True)]
    sentences = Sentences(
        batch["tokens"],
        np.ones((size, width), bool),
        np.zeros((size, width, 2), np.int32),
        np.zeros((size, width, len(EVIDENCE)), np.float32),
        batch["entity"],
    )
    right = batch["chosen"][..., None] == np.arange(width)
    log_weight = np.zeros((size, width), np.float32)
    targets = Targets(np.full(size, TRIPLES), batch["relations"], right, log_weight)
    return sentences, pack(texts, batch["texts"].shape[1]), targets


def capsnet_batch(size: int) -> Arrays:
    rng, shape = np.random.default_rng(0), (size, _CAPSNET_SENTENCE)
    places = np.arange(shape[1])[:, None] - rng.integers(shape[1], size=(size, 1, 2))
    return {
        "ids": rng.integers(CAPSNET.vocabulary_size, size=shape),
        "vectors": np.zeros((*shape, CAPSNET.config.word_width), np.float32),
        "distances": np.clip(places, -40, 40) + 40,
        "entities": places == 0,
        "mask": np.ones(shape, bool),
        "labels": rng.random((size, CAPSNET.relations)) < 0.03,
    }


def capsnet_inputs(batch: Arrays) -> Inputs:
    return Inputs(*(batch[field] for field in Inputs._fields))


def weights(model: str) -> Arrays:
    """By path, such as "decoder/gru/cell/W/kernel"."""
    if model == "bed":
        sentences, packed, _ = bed_inputs(batch := bed_batch(1))
        inputs = sentences, packed, batch["chosen"], batch["relations"]
        variables = jax.jit(BED.init)(jax.random.key(0), *inputs)
    else:
        variables = jax.jit(CAPSNET.init)(jax.random.key(0), capsnet_inputs(capsnet_batch(1)))
    return _flat(variables)


def workload(task: str, size: int) -> tuple[Arrays, Arrays]:
    """The weights and a batch, for a whole model or for one kernel."""
    model, rng = task.partition("_")[0], np.random.default_rng(0)
    if model in ("bed", "capsnet"):
        return weights(model), (bed_batch if model == "bed" else capsnet_batch)(size)
    if task == "routing":
        low = _CAPSNET_SENTENCE * CAPSNET.config.width // CAPSNET.config.low_capsule
        u = rng.standard_normal((size, low, 16), np.float32) / 8
        transforms = 0.3 * rng.standard_normal((CAPSNET.relations, 16, 16), np.float32)
        return {"W": transforms}, {"u": u, "alpha": rng.random((size, low), np.float32)}
    layer, shape = {
        "gru": (GRU(512), (size, _SENTENCE, 512)),
        "lstm": (BiLSTM(256), (size, _CAPSNET_SENTENCE, 60)),
    }[task]
    x, mask = rng.standard_normal(shape, np.float32), np.ones(shape[:2], bool)
    return _flat(jax.jit(layer.init)(jax.random.key(0), x, mask)), {"x": x, "mask": mask}


def _flat(variables: Any) -> Arrays:
    return jax.device_get(flatten_dict(variables["params"], sep="/"))
