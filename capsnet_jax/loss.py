"""The sliding-margin loss."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float


@jax.named_scope("loss")
def sliding_margin_loss(
    lengths: Float[Array, "batch relation"],
    labels: Bool[Array, "batch relation"],
    boundary: Float[Array, ""],
    *,
    gamma: float,
    absent_weight: float,
) -> Float[Array, " batch"]:
    """sum_j Y_j max(0, B + gamma - |r_j|)^2 + lambda (1 - Y_j) max(0, |r_j| - (B - gamma))^2."""
    present = jax.nn.relu(boundary + gamma - lengths) ** 2
    absent = jax.nn.relu(lengths - (boundary - gamma)) ** 2
    return jnp.where(labels, present, absent_weight * absent).sum(axis=-1)
