"""Att-CapNet and its baselines: one feature extractor, then one way to cluster its features."""

import math
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from capsnet_jax import baselines
from capsnet_jax.batches import MAX_DISTANCE, Inputs
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.routing import length, route, squash
from factlink_core.nn.bert import Bert, BertShape
from factlink_core.nn.recurrent import BiLSTM, BiRNN

_QUERY_SCALE = 16


class Output(NamedTuple):
    scores: Float[Array, "batch relation"]
    """Capsule lengths, or a baseline's probabilities."""
    boundary: Float[Array, ""] | None = None
    """B, for capsules."""
    routes: Float[Array, "batch relation time"] | None = None
    """For capsules: how much each token adds to each relation's capsule, along its direction."""
    alpha: Float[Array, "batch time"] | None = None
    """For routing by attention."""
    logits: Float[Array, "batch label"] | None = None
    """For a baseline. Under a softmax, NA has one too, which is last."""


class CapsNet(nn.Module):
    config: CapsNetConfig
    vocabulary_size: int
    relations: int
    bert: BertShape | None = None

    @nn.compact
    def __call__(self, inputs: Inputs, training: bool = False) -> Output:
        with jax.named_scope("encoder"):
            h = self._extract(inputs, training) * inputs.mask[..., None]
        config = self.config
        has_capsules = config.clustering == "capsules"
        shared_axes = (1,) if has_capsules and config.locked_dropout else ()
        drop = nn.Dropout(config.dropout, shared_axes, deterministic=not training)
        drop_features = nn.Dropout(config.feature_dropout, deterministic=not training)
        if has_capsules:
            return self._capsules(drop(h), inputs, drop_features)
        pooled = baselines.pool(config.clustering, drop_features(h), inputs.mask)
        if config.hidden:
            pooled = jnp.tanh(nn.Dense(config.hidden, name="hidden")(pooled))
        if config.output == "sigmoid":
            # Each relation starts as rare, so the first steps are not spent on learning that.
            rare = nn.initializers.constant(-math.log(self.relations))
            logits = nn.Dense(self.relations, bias_init=rare, name="output")(drop(pooled))
            return Output(nn.sigmoid(logits), logits=logits)
        logits = nn.Dense(self.relations + 1, name="output")(drop(pooled))
        return Output(nn.softmax(logits)[:, :-1], logits=logits)

    def _extract(self, inputs: Inputs, training: bool) -> Float[Array, "batch time width"]:
        config = self.config
        if self.bert:
            states = Bert(self.bert, name="pretrained")(inputs.ids, inputs.mask, training)
            # The roles are added again, so that routing can tell the head's tokens from the tail's.
            states += nn.Dense(states.shape[-1], use_bias=False, name="roles")(inputs.entities)
            return jnp.tanh(0.25 * nn.Dense(config.width, name="narrow")(states))
        init = nn.initializers.zeros if config.vectors else nn.initializers.normal(0.5)
        words = nn.Embed(self.vocabulary_size, config.word_width, embedding_init=init, name="words")
        x = words(inputs.ids) + inputs.vectors
        x = nn.Dropout(config.embedding_dropout, deterministic=not training)(x)
        size, init = 2 * MAX_DISTANCE + 1, nn.initializers.normal(1.0)
        positions = [
            nn.Embed(size, config.position_width, embedding_init=init, name=f"to_{name}")(distances)
            for name, distances in zip(
                ("head", "tail"), inputs.distances.transpose(2, 0, 1), strict=True
            )
        ]
        x = jnp.concatenate([x, *positions], axis=-1) * inputs.mask[..., None]
        if config.encoder == "cnn":
            return jnp.tanh(nn.Conv(config.width, (3,), name="cnn")(x))
        if config.encoder == "rnn":
            return BiRNN(config.width, name="rnn")(x, inputs.mask)
        return BiLSTM(x.shape[-1], config.width, config.candidate_peephole, name="lstm")(
            x, inputs.mask
        )

    def _attention(
        self, h: Float[Array, "batch time width"], inputs: Inputs
    ) -> Float[Array, "batch time"]:
        """alpha_t = sigmoid(h_e . h_t), where h_e is the sum of the two entities' states."""
        share = inputs.entities / jnp.maximum(inputs.entities.sum(axis=1, keepdims=True), 1)
        h_e = jnp.sum(share.sum(axis=-1, keepdims=True) * h, axis=1, keepdims=True)
        if self.config.query == "learnt":
            # The states of a sentence point much the same way, so their plain product saturates
            # the sigmoid, and gets no gradient. This starts at alpha = 1/2, where it is steepest.
            query = nn.Dense(self.config.width, kernel_init=nn.initializers.zeros, name="query")
            h_e = query(h_e) / _QUERY_SCALE
        return nn.sigmoid(jnp.sum(h_e * h, axis=-1)) * inputs.mask

    def _capsules(
        self, h: Float[Array, "batch time width"], inputs: Inputs, drop: nn.Dropout
    ) -> Output:
        config, (size, time, _) = self.config, h.shape
        slots = config.width // config.low_capsule
        attention = self._attention(h, inputs) if config.routing == "attention" else None
        alpha = jnp.repeat(inputs.mask if attention is None else attention, slots, axis=1)
        u = drop(squash(h.reshape(size, -1, config.low_capsule)))
        shape = self.relations, config.high_capsule, config.low_capsule
        init = nn.initializers.normal(config.capsule_init)
        transforms = self.param("W", init, (slots, *shape) if config.has_slots else shape)
        r, w = route(u, alpha, transforms, config.iterations)

        along = jnp.einsum(
            "kjru,bjr,btku->bjtk",
            jnp.broadcast_to(transforms, (slots, *shape)),
            r / length(r)[..., None],
            u.reshape(size, time, slots, -1),
        )
        routes = jnp.sum((w * alpha[:, None]).reshape(along.shape) * along, axis=-1)
        boundary = jnp.array(0.5)
        if config.margin == "sliding":
            boundary = self.param("B", nn.initializers.constant(0.5), ())
        return Output(length(r), boundary, routes, attention)
