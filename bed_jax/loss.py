"""Equation 5."""

import statistics
from collections.abc import Iterable

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from bed_jax.examples import Targets
from bed_jax.model import Logits
from factlink_core.nn.batching import MASKED


def usual_steps(triples: Iterable[int]) -> float:
    """The T whose 1/T is the mean weight of a step in the sentences that have triples."""
    return statistics.harmonic_mean([3 * count + 1 for count in triples if count])


def sequence_loss(
    logits: Logits, targets: Targets, usual: float = 1.0, equal_steps: bool = False
) -> Float[Array, " batch"]:
    """-1/T sum_t log p(y_t), over each triple's three steps and END. A row of padding gives 0.

    The paper has no sentence without a triple. Its one step would outweigh the first step of every
    other sentence, and so its T is `usual`. With `equal_steps`, every sentence's is.
    """
    triple = jnp.arange(logits.heads.shape[1])
    count = targets.length[:, None]
    right_heads = jnp.pad(targets.right[:, :, 0], ((0, 0), (0, 1), (0, 0)))
    right_heads = jnp.concatenate([right_heads, (triple == count)[..., None]], axis=-1)
    log_weight = targets.log_weight[:, None]
    heads = _surprise(logits.heads + jnp.pad(log_weight, ((0, 0), (0, 0), (0, 1))), right_heads)
    tails = _surprise(logits.tails + log_weight, targets.right[:, :, 1])
    right_relations = targets.relation[..., None] == jnp.arange(logits.relations.shape[-1])
    relations = _surprise(logits.relations, right_relations)
    total = jnp.sum(heads, axis=1, where=triple <= count)
    total += jnp.sum(relations + tails, axis=1, where=triple[:-1] < count)
    return total / jnp.where(equal_steps | (targets.length < 1), usual, 3 * targets.length + 1)


def _surprise(
    logits: Float[Array, "... choice"], right: Bool[Array, "... choice"]
) -> Float[Array, "..."]:
    """Minus the log of the probability of all right choices together."""
    logsumexp = jax.nn.logsumexp
    return logsumexp(logits, axis=-1) - logsumexp(jnp.where(right, logits, MASKED), axis=-1)
