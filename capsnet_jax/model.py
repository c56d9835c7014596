"""Att-CapNet and its baselines: one feature extractor, then one way to cluster its features."""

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
from factlink_core.nn.recurrent import BiLSTM


class Output(NamedTuple):
    scores: Float[Array, "batch relation"]
    """Capsule lengths, or a baseline's probabilities."""
    boundary: Float[Array, ""] | None = None
    """B, for capsules."""
    routes: Float[Array, "batch relation time"] | None = None
    """For capsules: how much each token adds to each relation's capsule, along its direction."""
    logits: Float[Array, "batch relation+1"] | None = None
    """For a baseline. NA is last."""


class CapsNet(nn.Module):
    config: CapsNetConfig
    vocabulary_size: int
    relations: int
    bert: BertShape | None = None

    @nn.compact
    def __call__(self, inputs: Inputs, training: bool = False) -> Output:
        with jax.named_scope("encoder"):
            h = self._extract(inputs, training) * inputs.mask[..., None]
        drop = nn.Dropout(self.config.dropout, deterministic=not training)
        if self.config.clustering == "capsules":
            return self._capsules(drop(h), inputs)
        pooled = baselines.pool(self.config.clustering, h, inputs.mask)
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
        return BiLSTM(config.width, name="lstm")(x, inputs.mask)

    def _capsules(self, h: Float[Array, "batch time width"], inputs: Inputs) -> Output:
        config, (size, time, _) = self.config, h.shape
        alpha = inputs.mask.astype(h.dtype)
        if config.routing == "attention":
            share = inputs.entities / jnp.maximum(inputs.entities.sum(axis=1, keepdims=True), 1)
            h_e = jnp.sum(share.sum(axis=-1, keepdims=True) * h, axis=1, keepdims=True)
            alpha *= nn.sigmoid(jnp.sum(h_e * h, axis=-1))
        alpha = jnp.repeat(alpha, config.width // config.low_capsule, axis=1)
        u = squash(h.reshape(size, -1, config.low_capsule))
        shape = self.relations, config.high_capsule, config.low_capsule
        transforms = self.param("W", nn.initializers.normal(config.capsule_init), shape)
        r, w = route(u, alpha, transforms, config.iterations)

        along = jnp.einsum("jru,bjr,biu->bji", transforms, r / length(r)[..., None], u)
        routes = (w * alpha[:, None] * along).reshape(size, self.relations, time, -1).sum(axis=-1)
        boundary = jnp.array(0.5)
        if config.margin == "sliding":
            boundary = self.param("B", nn.initializers.constant(0.5), ())
        return Output(length(r), boundary, routes)
