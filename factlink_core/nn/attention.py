"""Self-attention, in the form that is fastest on each device."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from factlink_core.nn import precision

Heads = Float[Array, "batch time head size"]


def _written_out(q: Heads, k: Heads, v: Heads, bias: Float[Array, "b #head t t"]) -> Heads:
    """On a CPU, dividing after the product takes half the time of `dot_product_attention`."""
    q, k, v = (part.swapaxes(1, 2) for part in (q * q.shape[-1] ** -0.5, k, v))
    logits = q @ k.swapaxes(2, 3) + bias
    weights = jnp.exp(logits - jax.lax.stop_gradient(logits).max(axis=-1, keepdims=True))
    return (weights @ v / weights.sum(axis=-1, keepdims=True)).swapaxes(1, 2)


@jax.custom_jvp
def attend(q: Heads, k: Heads, v: Heads, bias: Float[Array, "batch #head time time"]) -> Heads:
    """softmax(q kᵀ / √size + bias) v.

    cuDNN's fused kernel takes only 16-bit floats. Training does not use it, since its backward
    pass would write out a gradient for the whole bias.
    """
    if jax.default_backend() == "gpu" and precision.is_bfloat16():
        rounded = (part.astype(jnp.bfloat16) for part in (q, k, v, bias))
        return jax.nn.dot_product_attention(*rounded, implementation="cudnn").astype(q.dtype)
    return _written_out(q, k, v, bias)


@attend.defjvp
def _derivative(inputs: tuple[Array, ...], changes: tuple[Array, ...]) -> tuple[Heads, Heads]:
    return jax.jvp(_written_out, inputs, changes)
