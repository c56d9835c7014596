"""The paper's baselines: the states are pooled to one vector, which names the relations."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Bool, Float

from factlink_core.nn.batching import MASKED


def pool(
    clustering: str, h: Float[Array, "batch time width"], mask: Bool[Array, "batch time"]
) -> Float[Array, "batch width"]:
    """By `max`, `average` or `attention`, whose weights belong to the module that calls this."""
    if clustering == "max":
        return jnp.where(mask[..., None], h, MASKED).max(axis=1) * mask.any(axis=1, keepdims=True)
    scores = jnp.zeros(mask.shape)
    if clustering == "attention":
        scores = nn.Dense(1, use_bias=False, name="attention")(jnp.tanh(h))[..., 0]
    pooled = jnp.sum(nn.softmax(jnp.where(mask, scores, MASKED))[..., None] * h, axis=1)
    return jnp.tanh(pooled) if clustering == "attention" else pooled


@jax.named_scope("loss")
def softmax_loss(
    logits: Float[Array, "batch relation+1"], labels: Bool[Array, "batch relation"]
) -> Float[Array, " batch"]:
    """Cross-entropy, averaged over an example's labels. The last logit is that of NA."""
    targets = jnp.concatenate([labels, ~labels.any(axis=-1, keepdims=True)], axis=-1)
    return -jnp.mean(jax.nn.log_softmax(logits), axis=-1, where=targets)


@jax.named_scope("loss")
def sigmoid_loss(
    logits: Float[Array, "batch relation"], labels: Bool[Array, "batch relation"]
) -> Float[Array, " batch"]:
    """Each relation is a choice of its own, so an example's labels do not compete."""
    return optax.sigmoid_binary_cross_entropy(logits, labels).sum(axis=-1)
