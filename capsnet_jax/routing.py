"""Algorithm 1, in a factored form that never builds the votes W_j u_i."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

_Round = tuple[Array, Array, Array]


def length(s: Float[Array, "... dimension"]) -> Float[Array, "..."]:
    """The Euclidean norm, with a finite gradient at zero."""
    return jnp.sqrt(jnp.sum(s * s, axis=-1) + 1e-12)


def squash(s: Float[Array, "... dimension"]) -> Float[Array, "... dimension"]:
    """g(s) = |s|^2 / (1 + |s|^2) * s / |s|."""
    norm = length(s)[..., None]
    return s * norm / (1 + norm**2)


@jax.named_scope("routing")
def route(
    u: Float[Array, "batch low d_u"],
    alpha: Float[Array, "batch low"],
    transforms: Float[Array, "*slot high d_r d_u"],
    iterations: int,
) -> tuple[Float[Array, "batch high d_r"], Float[Array, "batch high low"]]:
    """The high-level capsules r_j, and the last round's w_ij. Where alpha is 0, nothing is routed.

    r_j = g(W_j sum_i w_ij alpha_i u_i), and b_ij = u_i . sum_rounds W_j^T r_j.
    With K slots, capsule i has the matrices of slot i mod K.
    """
    transforms = transforms.reshape(-1, *transforms.shape[-3:])
    (size, low, _), (slots, high, _, _) = u.shape, transforms.shape
    u, weighted = (
        part.reshape(size, low // slots, slots, -1).swapaxes(1, 2)
        for part in (u, alpha[..., None] * u)
    )

    def capsules(pooled: Float[Array, "batch slot high d_u"]) -> Float[Array, "batch high d_r"]:
        return squash(jnp.einsum("kjru,bkju->bjr", transforms, pooled))

    def one_round(carry: _Round, _: None) -> tuple[_Round, None]:
        r, agreement, _w = carry
        agreement += jnp.einsum("kjru,bjr->bkju", transforms, r)
        w = jax.nn.softmax(jnp.einsum("bkju,bkiu->bkji", agreement, u), axis=2)
        return (capsules(w @ weighted), agreement, w), None

    # With b = 0, the first round's w is 1/J, and every j pools the same.
    pooled = jnp.repeat(weighted.sum(axis=2, keepdims=True) / high, high, axis=2)
    uniform = jnp.full((size, slots, high, low // slots), 1 / high)
    first = capsules(pooled), jnp.zeros_like(pooled), uniform
    (r, _, w), _ = jax.lax.scan(one_round, first, length=iterations - 1, unroll=True)
    return r, w.transpose(0, 2, 3, 1).reshape(size, high, low)
