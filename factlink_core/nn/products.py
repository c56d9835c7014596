"""Matrix products whose gradients take XLA's fast CPU kernel. Each sums in float32.

JAX's own gradient gives that kernel transposed factors, which it does not take, and keeps one
factor in float32 where the other is rounded.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.experimental.layout import Layout, with_layout_constraint
from jaxtyping import Array, Float

_dot = functools.partial(jnp.matmul, preferred_element_type=jnp.float32)


@functools.partial(jax.custom_vjp, nondiff_argnums=(2,))
def matmul(
    a: Float[Array, "*batch m k"], b: Float[Array, "*batch k n"], dtype: Any = jnp.float32
) -> Float[Array, "*batch m n"]:
    """`a @ b`, with both factors rounded to `dtype`. On a CPU, a batch must stay in float32."""
    return _matmul_forward(a, b, dtype)[0]


def _matmul_forward(a: Array, b: Array, dtype: Any) -> tuple[Array, tuple[Array, Array]]:
    factors = a.astype(dtype), b.astype(dtype)
    return _dot(*factors), factors


def _matmul_backward(
    dtype: Any, factors: tuple[Array, Array], change: Array
) -> tuple[Array, Array]:
    (a, b), change = factors, change.astype(dtype)
    to_a = _dot(change, _transposed(b) if dtype == jnp.bfloat16 else b.mT)
    return to_a, _to_right_factor(a, change)


matmul.defvjp(_matmul_forward, _matmul_backward)


class LoopKernel(NamedTuple):
    """A matrix that each step of a loop multiplies by."""

    plain: Float[Array, "k n"]
    transposed: Float[Array, "n k"]


class Slots(NamedTuple):
    """Zeros. As their gradients, each step hands back its input and its output's change."""

    inputs: Float[Array, "*time batch k"]
    changes: Float[Array, "*time batch n"]


def for_a_loop(kernel: Array, time: int, batch: int, dtype: Any) -> tuple[LoopKernel, Slots]:
    """Step t calls `in_a_loop` with row t of the slots.

    The kernel's gradient is then one large product after the loop, and not a small one each step.
    """
    rounded = jax.lax.stop_gradient(kernel).astype(dtype)
    return LoopKernel(rounded, _transposed(rounded)), _slots((time, batch), dtype, kernel)


@jax.custom_vjp
def in_a_loop(x: Float[Array, "batch k"], kernel: LoopKernel, _: Slots) -> Float[Array, "batch n"]:
    return _dot(x.astype(kernel.plain.dtype), kernel.plain)


def _step_forward(x: Array, kernel: LoopKernel, slots: Slots) -> tuple[Array, tuple[Array, Array]]:
    x = x.astype(kernel.plain.dtype)
    return _dot(x, kernel.plain), (x, kernel.transposed)


def _step_backward(saved: tuple[Array, Array], change: Array) -> tuple[Array, None, Slots]:
    (x, transposed), change = saved, change.astype(saved[0].dtype)
    return _dot(change, transposed), None, Slots(x, change)


in_a_loop.defvjp(_step_forward, _step_backward)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _slots(steps: tuple[int, int], dtype: Any, kernel: Array) -> Slots:
    return Slots(*(jnp.zeros((*steps, size), dtype) for size in kernel.shape))


def _slots_backward(steps: object, dtype: Any, _: None, filled: Slots) -> tuple[Array]:
    if (
        jax.device_count() > 1
    ):  # They share the batch, which a reshape keeps only as the first axis.
        filled = Slots(*(own.swapaxes(0, 1) for own in filled))
    return (_to_right_factor(*(own.reshape(-1, own.shape[-1]) for own in filled)),)


_slots.defvjp(lambda *inputs: (_slots(*inputs), None), _slots_backward)


def _to_right_factor(a: Array, change: Array) -> Array:
    """aᵀ change. In a batch, such as attention's, the smaller of the two is the one to copy."""
    if a.ndim > 2 and a.size > change.size:
        return _dot(_transposed(change), a).mT
    return _dot(_transposed(a), change)


@jax.jit
def _transposed(x: Float[Array, "*batch m n"]) -> Float[Array, "*batch n m"]:
    by_rows = Layout(tuple(range(x.ndim)))
    return jax.lax.platform_dependent(
        x.mT, cpu=lambda own: with_layout_constraint(own, by_rows), default=lambda own: own
    )
