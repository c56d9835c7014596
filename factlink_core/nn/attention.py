"""Self-attention, in the form that is fastest on each device."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from factlink_core.nn import precision
from factlink_core.nn.products import matmul

Heads = Float[Array, "batch time head size"]


def _written_out(q: Heads, k: Heads, v: Heads, bias: Float[Array, "b #head t t"]) -> Heads:
    """On a CPU, dividing after the product takes half the time of `dot_product_attention`."""
    q, k, v = (part.swapaxes(1, 2) for part in (q * q.shape[-1] ** -0.5, k, v))
    logits = matmul(q, k.mT) + bias
    weights = jnp.exp(logits - jax.lax.stop_gradient(logits).max(axis=-1, keepdims=True))
    return (matmul(weights, v) / weights.sum(axis=-1, keepdims=True)).swapaxes(1, 2)


@jax.custom_vjp
def attend(q: Heads, k: Heads, v: Heads, bias: Float[Array, "batch #head time time"]) -> Heads:
    """softmax(q kᵀ / √size + bias) v.

    cuDNN's fused kernel takes only 16-bit floats, and some sizes. A gradient does not go through
    it, since its backward pass would write out a gradient for the whole bias.
    """
    if jax.default_backend() == "gpu" and precision.is_bfloat16() and q.shape[-1] % 8 == 0:
        rounded = (part.astype(jnp.bfloat16) for part in (q, k, v, bias))
        return jax.nn.dot_product_attention(*rounded, implementation="cudnn").astype(q.dtype)
    return _written_out(q, k, v, bias)


attend.defvjp(lambda *inputs: jax.vjp(_written_out, *inputs), lambda back, change: back(change))
