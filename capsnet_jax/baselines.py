"""The paper's baselines: the states are pooled to one vector, and a softmax names the relation."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from factlink_core.nn.batching import MASKED


def pool(
    clustering: str, h: Float[Array, "batch time width"], mask: Bool[Array, "batch time"]
) -> Float[Array, "batch width"]:
    """By `max`, `average` or `attention`, whose weights belong to the module that calls this."""
    if clustering == "max":
        return jnp.where(mask[..., None], h, -2).max(axis=1)  # No state is below -2.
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
