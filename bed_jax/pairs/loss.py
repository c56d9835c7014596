"""Weighted cross-entropy of the links and of the pairs' relations."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import optax
from jaxtyping import Array, Bool, Float, Int

from bed_jax.pairs.model import Links


class Targets(NamedTuple):
    log_weight: Float[Any, "batch candidate"]
    """How many candidates a sampled one stands for."""
    link: Float[Any, "batch candidate"]
    link_weight: Float[Any, "batch candidate"]
    slots: Int[Any, "batch slot"]
    """The candidates whose pairs are scored."""
    facts: Float[Any, "batch slot slot relation"]
    pair_weight: Float[Any, "batch slot slot 2"]
    """For a relation that the corpus labels, and for any other."""
    labelled: Bool[Any, "batch relation"]
    """The relations that the sentence's corpus labels."""


def pair_loss(
    links: Links, logits: Float[Array, "batch slot slot relation"], targets: Targets
) -> Float[Array, " batch"]:
    linking = -targets.link * links.yes - (1 - targets.link) * links.no
    own, other = jnp.split(targets.pair_weight, 2, axis=-1)
    weight = jnp.where(targets.labelled[:, None, None], own, other)
    relating = optax.sigmoid_binary_cross_entropy(logits, targets.facts)
    return (targets.link_weight * linking).sum(axis=1) + (weight * relating).sum(axis=(1, 2, 3))
