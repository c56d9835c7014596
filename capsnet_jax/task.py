"""Training Att-CapNet or a baseline: the task that the trainer is given, and a run of it."""

import dataclasses
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool

from capsnet_jax.baselines import sigmoid_loss, softmax_loss
from capsnet_jax.batches import Inputs, PieceReader, Tokens, WordReader, pad, pair_words
from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.config import SKIPGRAM, CapsNetConfig
from capsnet_jax.data.datasets import Splits, find_split, read_splits, require_split
from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.scoring import Results, report
from capsnet_jax.loss import sliding_margin_loss
from capsnet_jax.predictor import Predictor
from factlink_core.errors import FactlinkError
from factlink_core.nn.bert import fetch_model_file, load_bert
from factlink_core.text.vectors import fetch_glove, no_vectors, read_vectors, train_skipgram
from factlink_core.text.vocabulary import UNK, Vocabulary
from factlink_core.training.checkpoint import Checkpoint
from factlink_core.training.trainer import train
from factlink_core.training.workdir import claim

logger = logging.getLogger(__name__)

_MOST_WORDS = 200_000
_SATURATED = 0.01


class Batch(NamedTuple):
    inputs: Inputs
    labels: Bool[Any, "batch relation"]


def train_capsnet(config: CapsNetConfig, data: Path, workdir: Path) -> None:
    inputs = {"train": require_split(data, "train")}
    if dev := find_split(data, "dev"):
        inputs["dev"] = dev
    if vectors := _vector_file(config):
        inputs["vectors"] = vectors
    if config.encoder == "bert":
        inputs["tokenizer"] = fetch_model_file(config.pretrained, "tokenizer.json")
    with claim(workdir, config, data, inputs):
        train(lambda: CapsNetTask(config, read_splits(data)), config, workdir)


class CapsNetTask:
    def __init__(self, config: CapsNetConfig, splits: Splits) -> None:
        if config.train_on_dev:
            splits = Splits(splits.train + splits.dev, splits.dev)
            logger.info("Training on dev too, so its scores are of sentences that were seen.")
        relations = sorted({relation for pair in splits.train for relation in pair.relations})
        if not relations:
            raise FactlinkError("No training pair has a relation. Label some.")
        self._config, self._pretrained = config, {}
        if config.encoder == "bert":
            bert = load_bert(config.pretrained)
            if config.window > bert.shape.max_position_embeddings // 2:
                raise FactlinkError(f"window is too long for {config.pretrained}. Lower it.")
            reader = PieceReader(config, bert.tokenizer)
            self._trained = TrainedCapsNet(config, reader, relations, bert.shape)
            self._pretrained = {"pretrained": bert.params}
        else:
            self._trained = TrainedCapsNet(config, _word_reader(config, splits.train), relations)
        self._examples = [self._trained.reader(pair) for pair in splits.train]
        self._labels = np.array([[r in pair.relations for r in relations] for pair in splits.train])
        self._alike: dict[bytes, list[Tokens]] = defaultdict(list)
        for labels, example in zip(self._labels, self._examples, strict=True):
            self._alike[labels.tobytes()].append(example)
        self._dev = splits.dev, [self._trained.reader(pair) for pair in splits.dev]
        self._predictor = Predictor(self._trained)
        self.buckets = [example.padded_length for example in self._examples]

    def batch(self, indices: Sequence[int], rng: np.random.Generator) -> Batch:
        config, size = self._config, self._config.batch_size
        inputs = pad([self._varied(index, rng) for index in indices], size)
        if isinstance(self._trained.reader, WordReader):
            dropped = rng.random(inputs.ids.shape) < config.token_dropout
            inputs.ids[dropped], inputs.vectors[dropped] = UNK, 0
            if config.vectors != "":
                inputs.ids[rng.random(inputs.ids.shape) < config.offset_dropout] = UNK
                noise = rng.standard_normal(inputs.vectors.shape, np.float32)
                inputs.vectors[:] += config.vector_noise * noise
        return Batch(
            inputs, np.pad(self._labels[list(indices)], ((0, size - len(indices)), (0, 0)))
        )

    def _varied(self, index: int, rng: np.random.Generator) -> Tokens:
        """A related pair may take the entities of another that has the same labels."""
        example, labels = self._examples[index], self._labels[index]
        share = self._config.swap_entities
        if not (share and labels.any() and rng.random() < share):
            return example
        alike = self._alike[labels.tobytes()]
        return example.with_entities_of(alike[rng.integers(len(alike))])

    def init(self, key: jax.Array) -> Any:
        inputs = jax.tree.map(jnp.asarray, pad(self._examples[:1], 1))

        def untrained(key: jax.Array) -> dict[str, Any]:
            params = self._trained.model.init(key, inputs)["params"]
            return {name: tree for name, tree in params.items() if name not in self._pretrained}

        return jax.jit(untrained)(key) | jax.tree.map(jnp.array, self._pretrained)

    def loss(self, params: Any, batch: Batch, key: jax.Array) -> jax.Array:
        config, vectors = self._config, batch.inputs.vectors
        if config.adversarial:
            # Miyato et al. (2017): each sentence's embeddings move the way that hurts most.
            slope = jax.grad(self._data_loss)(vectors, jax.lax.stop_gradient(params), batch, key)
            norm = jnp.sqrt(jnp.sum(slope**2, axis=(1, 2), keepdims=True) + 1e-20)
            vectors += config.adversarial * slope / norm
        loss = self._data_loss(vectors, params, batch, key)
        if config.l2:
            matrices = [leaf for leaf in jax.tree.leaves(params) if leaf.ndim > 1]
            loss += config.l2 * sum(jnp.sum(matrix**2) for matrix in matrices) / 2
        return loss

    def _data_loss(self, vectors: Any, params: Any, batch: Batch, key: jax.Array) -> jax.Array:
        config, inputs = self._config, batch.inputs._replace(vectors=vectors)
        output: Any = self._trained.model.apply(
            {"params": params}, inputs, training=True, rngs={"dropout": key}
        )
        if config.clustering == "capsules":
            losses = sliding_margin_loss(
                output.scores,
                batch.labels,
                output.boundary,
                gamma=config.gamma,
                absent_weight=config.absent_weight,
            )
        else:
            loss_of = softmax_loss if config.output == "softmax" else sigmoid_loss
            losses = loss_of(output.logits, batch.labels)
        return jnp.sum(losses, where=inputs.mask.any(axis=1)) / config.batch_size

    def evaluate(self, params: Any) -> dict[str, float]:
        predictor, (pairs, examples) = self._predictor, self._dev
        predictor.params = params
        (scores, alphas), relations = predictor.score_and_attend(examples), self._trained.relations
        if (threshold := self._config.threshold) is None:
            threshold = float(params.get("B", 0.5))
        if self._config.chooses_threshold:
            eligible = np.where(predictor.decide(scores, 0), scores, 0)
            threshold = Results.of(pairs, relations, eligible, eligible > 0).best_threshold()
        scored = report(Results.of(pairs, relations, scores, predictor.decide(scores, threshold)))
        measures = {key: scored[key] for key in ("precision", "recall", "f1")}
        return measures | {"threshold": threshold} | (attention_spread(alphas) if alphas else {})

    def checkpoint(self, params: Any, scores: dict[str, float]) -> Checkpoint:
        trained = dataclasses.replace(self._trained, params=params, threshold=scores["threshold"])
        return trained.to_checkpoint()


def attention_spread(alphas: Sequence[np.ndarray]) -> dict[str, float]:
    """Attention that is alike for all tokens of a sentence only scales the routing."""
    every = np.concatenate(alphas)
    return {
        "alpha_mean": float(every.mean()),
        "alpha_spread": float(np.mean([alpha.std() for alpha in alphas])),
        "alpha_saturated": float(np.mean(np.minimum(every, 1 - every) < _SATURATED)),
    }


def _vector_file(config: CapsNetConfig) -> Path | None:
    if config.encoder == "bert" or config.vectors in ("", SKIPGRAM):
        return None
    return fetch_glove(config.word_width) if config.vectors is None else Path(config.vectors)


def _word_reader(config: CapsNetConfig, pairs: Sequence[Pair]) -> WordReader:
    sentences = [pair_words(pair, config)[0] for pair in pairs]
    if config.vectors == SKIPGRAM:
        vectors = train_skipgram(sentences, config.word_width, config.seed)
    elif path := _vector_file(config):
        vectors = read_vectors(path, config.word_width)
    else:
        logger.warning(
            "Word vectors start at random, which scores lower. For pretrained ones, add "
            "--set vectors=FILE, or vectors=auto to download GloVe."
        )
        vectors = no_vectors(config.word_width)
    return WordReader(config, Vocabulary.learn(sentences, _MOST_WORDS, subwords=False), vectors)
