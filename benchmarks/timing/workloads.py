"""The three models at their full sizes, with random weights and batches, as plain arrays."""

import functools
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
from factlink_core.nn.bert import BertShape
from factlink_core.nn.recurrent import GRU, BiLSTM
from reader_jax.config import ReaderConfig
from reader_jax.linking.candidates import DESCRIPTION_TOKENS, FEATURES
from reader_jax.model import LIKENESSES, Pairs, Reader, RelationTexts
from reader_jax.network import full_batch
from reader_jax.text.mentions import TAGS
from reader_jax.text.windows import Rows
from reader_jax.training.batches import Batch
from reader_jax.training.batches import Targets as ReaderTargets
from reader_jax.training.links import CANDIDATES
from reader_jax.training.loss import total_loss

BED = Bed(BedConfig(dropout=0.0), vocabulary_size=61_000, relations=158)
CAPSNET = CapsNet(CapsNetConfig(), vocabulary_size=40_000, relations=53)
_MINILM = BertShape(30_522, 384, 6, 12, 1536, 512)
READER = Reader(ReaderConfig(pretrained="random", dropout=0.0), _MINILM, relations=240, pad=0)
TRIPLES = 2
SENTENCES_IN_A_ROW = 7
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


def reader_batch(size: int) -> Arrays:
    """Rows of sentences of 36 subwords, with about 9 mentions each, in the shapes of training."""
    rng, time, relations = np.random.default_rng(0), READER.config.window, READER.relations
    mentions, pairs, cells, links = time // 4, 3 * time, 2 * time, time // 20
    texts = np.arange(time) * SENTENCES_IN_A_ROW // time + 1
    starts, heads = np.arange(mentions) * 4, rng.integers(mentions, size=(size, pairs))
    tails = np.clip(heads + rng.integers(-2, 3, heads.shape), 0, mentions - 1)
    labels = (size, pairs, relations)

    def ids(*shape: int) -> np.ndarray:
        return rng.integers(1, _MINILM.vocab_size, shape)

    return {
        "ids": ids(size, time),
        "cues": rng.integers(1, 20, (size, time)),
        "texts": np.tile(texts, (size, 1)),
        "spans": np.tile(np.column_stack([starts, starts + 2]), (size, 1, 1)),
        "heads": heads,
        "tails": np.where(texts[starts[heads]] == texts[starts[tails]], tails, heads),
        "likeness": rng.integers(LIKENESSES, size=heads.shape),
        "names": ids(relations, 8),
        "relation_descriptions": ids(relations, 20),
        "offsets": np.arange(relations),
        "descriptions": ids(size, links, CANDIDATES, DESCRIPTION_TOKENS),
        "evidence": rng.random((size, links, CANDIDATES, FEATURES), np.float32),
        "tags": np.eye(TAGS, dtype=np.float32)[rng.integers(TAGS, size=(size, time))],
        "negatives": np.ones(labels, np.float32),
        "positives": (rng.random(labels) < 1e-4).astype(np.float32),
        "cells": rng.integers(pairs * relations, size=(size, cells)),
        "bags": rng.integers(20, size=(size, cells)),
        "same": rng.choice(np.array([-1, 0, 1], np.float32), heads.shape),
        "linked": rng.integers(mentions, size=(size, links)),
        "present": np.ones((size, links, CANDIDATES), bool),
        "chosen": rng.integers(CANDIDATES + 1, size=(size, links)),
    }


def reader_inputs(batch: Arrays) -> Batch:
    def filled(kind: Any) -> Any:
        return kind._make(batch[field] for field in kind._fields)

    relations = RelationTexts(batch["names"], batch["relation_descriptions"], batch["offsets"])
    linking = batch["descriptions"], batch["evidence"]
    return Batch(
        filled(Rows),
        batch["spans"],
        Pairs(batch["heads"], batch["tails"], batch["likeness"]),
        relations,
        *linking,
        filled(ReaderTargets),
    )


def weights(model: str) -> Arrays:
    """By path, such as "decoder/gru/cell/W/kernel"."""
    if model == "bed":
        sentences, packed, _ = bed_inputs(batch := bed_batch(1))
        inputs = sentences, packed, batch["chosen"], batch["relations"]
        variables = jax.jit(BED.init)(jax.random.key(0), *inputs)
    elif model == "reader":
        start = jax.jit(functools.partial(READER.init, method=total_loss))
        variables = start(jax.random.key(0), reader_inputs(reader_batch(1)))
    else:
        variables = jax.jit(CAPSNET.init)(jax.random.key(0), capsnet_inputs(capsnet_batch(1)))
    return _flat(variables)


def batch_size(task: str) -> int:
    """That of the papers and presets. The reader's counts rows."""
    sizes = {"gru": 32, "bed_train": 32, "bed_inference": 32, "bed_inference_cached": 256}
    return (sizes | {"reader_train": 4, "reader_inference": full_batch(READER.config.window)}).get(
        task, 50
    )


def workload(task: str) -> tuple[Arrays, Arrays]:
    """The weights and a batch, for a whole model or for one kernel."""
    model, size, rng = task.partition("_")[0], batch_size(task), np.random.default_rng(0)
    batches = {"bed": bed_batch, "capsnet": capsnet_batch, "reader": reader_batch}
    if model in batches:
        return weights(model), batches[model](size)
    if task == "routing":
        low = _CAPSNET_SENTENCE * CAPSNET.config.width // CAPSNET.config.low_capsule
        u = rng.standard_normal((size, low, 16), np.float32) / 8
        transforms = 0.3 * rng.standard_normal((CAPSNET.relations, 16, 16), np.float32)
        return {"W": transforms}, {"u": u, "alpha": rng.random((size, low), np.float32)}
    layer, shape = {
        "gru": (GRU(512), (size, _SENTENCE, 512)),
        "lstm": (BiLSTM(60, 256), (size, _CAPSNET_SENTENCE, 60)),
    }[task]
    x, mask = rng.standard_normal(shape, np.float32), np.ones(shape[:2], bool)
    return _flat(jax.jit(layer.init)(jax.random.key(0), x, mask)), {"x": x, "mask": mask}


def _flat(variables: Any) -> Arrays:
    return jax.device_get(flatten_dict(variables["params"], sep="/"))
