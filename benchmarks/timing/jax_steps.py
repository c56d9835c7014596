"""The timed steps in JAX: ours, and the same with the routing as the paper writes it."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import unflatten_dict

from bed_jax.loss import sequence_loss
from bed_jax.search import decode
from capsnet_jax import model as capsnet_model
from capsnet_jax import routing
from capsnet_jax.loss import sliding_margin_loss
from factlink_core.nn import recurrent
from factlink_core.nn.costs import matrix_flops
from factlink_core.nn.precision import factor_type
from factlink_core.nn.products import matmul
from factlink_core.training.config import TrainConfig
from factlink_core.training.optimiser import make_optimiser
from factlink_core.training.trainer import State, train_step
from reader_jax.training.loss import total_loss
from timing.workloads import (
    BED,
    CAPSNET,
    READER,
    TRIPLES,
    Arrays,
    bed_inputs,
    capsnet_inputs,
    reader_inputs,
)

Step = tuple[Callable[[], Any], int]
"""A function that waits for its result, and its operations in matrix products."""


def use_literal_routing() -> None:
    capsnet_model.route = routing.route = _algorithm_1


def make_step(task: str, weights: Arrays, batch: Arrays) -> Step:
    params = jax.device_put(unflatten_dict(weights, sep="/"))
    match task:
        case "bed_train":
            return _training(_bed_loss, params, bed_inputs(batch))
        case "capsnet_train":
            return _training(_capsnet_loss, params, (capsnet_inputs(batch), batch["labels"]))
        case "reader_train":
            frozen = params["pretrained"].pop("word")
            return _training(_reader_loss, params, reader_inputs(batch)._replace(frozen=frozen))
        case "reader_inference":
            inputs, reader = reader_inputs(batch), READER.bind({"params": params})
            relations = reader.describe_relations(inputs.relations)
            run, flops = _timed(_reader_inference, params, *inputs[:3], relations)
            return lambda: run()[0], flops
        case "bed_inference":
            return _timed(_bed_inference, params, *bed_inputs(batch)[:2])
        case "bed_inference_cached":
            sentences, packed, _ = bed_inputs(batch)
            return _timed(
                _decoded, params, sentences, jax.jit(_entities)(params, sentences, packed)
            )
        case "gru":
            return _gradient(recurrent.GRU(512).apply, params, batch["x"], batch["mask"])
        case "lstm":
            return _gradient(recurrent.BiLSTM(60, 256).apply, params, batch["x"], batch["mask"])
        case _:
            return _gradient(_routed, params, batch["u"], batch["alpha"])


def matrix_peak() -> Step:
    x = np.random.default_rng(0).random((2048 if jax.default_backend() == "cpu" else 16384,) * 2)
    return _timed(lambda x: matmul(x, x, factor_type()), x.astype(np.float32))


def _timed(function: Callable[..., Any], *arguments: Any) -> Step:
    jitted, on_device = jax.jit(function), jax.device_put(arguments)
    flops = matrix_flops(jitted.trace(*on_device).jaxpr.jaxpr)
    return lambda: jax.block_until_ready(jitted(*on_device)), flops


def _gradient(layer: Callable[..., Any], params: Any, x: Any, other: Any) -> Step:
    def loss(params: Any, x: jax.Array, other: jax.Array) -> jax.Array:
        return jnp.mean(layer({"params": params}, x, other) ** 2)

    run, flops = _timed(jax.value_and_grad(loss, (0, 1)), params, x, other)
    return lambda: run()[0], flops


def _routed(variables: Any, u: jax.Array, alpha: jax.Array) -> jax.Array:
    return routing.route(u, alpha, variables["params"]["W"], CAPSNET.config.iterations)[0]


def _training(loss: Callable[..., jax.Array], params: Any, batch: Any) -> Step:
    optimiser = make_optimiser(TrainConfig(warmup=0.0), steps=10**9)
    step = jax.jit(functools.partial(train_step, loss, optimiser), donate_argnums=0)
    state = State(params, optimiser.init(params), jnp.zeros(()))
    inputs = jax.device_put(batch), jax.random.key(0), 0

    def run() -> float:
        nonlocal state
        before = float(state.loss_sum)
        state = jax.block_until_ready(step(state, *inputs))
        return float(state.loss_sum) - before

    return run, matrix_flops(step.trace(state, *inputs).jaxpr.jaxpr)


def _reader_loss(params: Any, batch: Any, _: jax.Array) -> Any:
    whole = params | {"pretrained": params["pretrained"] | {"word": batch.frozen}}
    return READER.apply({"params": whole}, batch, method=total_loss)


def _reader_inference(params: Any, rows: Any, spans: Any, pairs: Any, relations: Any) -> Any:
    reader = READER.bind({"params": params})
    states, tags = reader.encode(rows)
    mentions = reader.read_mentions(rows, states, spans, relations)
    logits, same = reader.relate(mentions, pairs, relations)
    return logits.max(axis=-1), tags, same, mentions.about, mentions.unlinked


def _bed_loss(params: Any, batch: Any, _: jax.Array) -> jax.Array:
    sentences, packed, targets = batch
    written = targets.right.argmax(axis=-1), targets.relation
    logits: Any = BED.apply({"params": params}, sentences, packed, *written)
    return sequence_loss(logits, targets).mean()


def _capsnet_loss(params: Any, batch: Any, _: jax.Array) -> jax.Array:
    output: Any = CAPSNET.apply({"params": params}, batch[0])
    options = {"gamma": CAPSNET.config.gamma, "absent_weight": CAPSNET.config.absent_weight}
    return sliding_margin_loss(output.scores, batch[1], output.boundary, **options).mean()


def _entities(params: Any, sentences: Any, packed: Any) -> jax.Array:
    bound = BED.bind({"params": params})
    return bound.encode_entities(packed, sentences.entity.size)[sentences.entity]


def _decoded(params: Any, sentences: Any, h_e: jax.Array) -> jax.Array:
    """Each sentence's triples, with -1 from END on."""
    count, triples, _ = decode(BED, TRIPLES, params, sentences, h_e, sentences.entity)
    return jnp.where((jnp.arange(TRIPLES) < count[:, None])[..., None], triples, -1)


def _bed_inference(params: Any, sentences: Any, packed: Any) -> jax.Array:
    return _decoded(params, sentences, _entities(params, sentences, packed))


def _algorithm_1(u: Any, alpha: Any, transforms: Any, iterations: int) -> tuple[Any, Any]:
    votes = jnp.einsum("jru,biu->bjir", transforms, u)
    b = jnp.zeros_like(votes[..., 0]) * alpha[:, None]  # Not a constant, which XLA would fold.
    for _ in range(iterations):
        w = jax.nn.softmax(b, axis=1)
        r = routing.squash(jnp.einsum("bji,bjir->bjr", w * alpha[:, None], votes))
        b += jnp.einsum("bjir,bjr->bji", votes, r)
    return r, w
