"""The distance between two ranges of tokens, in buckets."""

import jax.numpy as jnp
from jaxtyping import Array, Int

_EDGES = (1, 2, 3, 4, 6, 9, 14, 22, 36)
BUCKETS, OVERLAPPING = 2 * len(_EDGES) + 1, len(_EDGES)


def gap_buckets(
    own: Int[Array, "batch own 2"], others: Int[Array, "batch other 2"]
) -> Int[Array, "batch own other"]:
    """How far before or after each of `own` the others lie."""
    after = others[:, None, :, 0] - own[..., 1:] + 1
    before = own[..., :1] - others[:, None, :, 1] + 1
    edges = jnp.array(_EDGES)
    return OVERLAPPING + (after[..., None] >= edges).sum(-1) - (before[..., None] >= edges).sum(-1)
