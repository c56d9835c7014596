"""Matrix products in bfloat16. Weights, sums and the loss stay in float32."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from typing import Any, TypeVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.experimental.layout import Layout, with_layout_constraint
from jaxtyping import Array, Float

Item = TypeVar("Item")


def using(precision: str) -> contextlib.AbstractContextManager[Any]:
    """What is traced within it computes its `Dense` layers so."""
    is_rounded = precision == "bfloat16"
    return jax.default_matmul_precision(precision) if is_rounded else contextlib.nullcontext()


def is_bfloat16() -> bool:
    return jax.default_matmul_precision.value == "bfloat16"


def throughout(precision: str, items: Iterator[Item]) -> Iterator[Item]:
    """Each item is made `using` it. The code that takes the items is not affected."""
    while True:
        with using(precision):
            made = list(itertools.islice(items, 1))
        if not made:
            return
        yield made[0]


def _product(x: Array, kernel: Array, dimensions: Any, precision: Any = None) -> Array:
    if not is_bfloat16():
        return jax.lax.dot_general(x, kernel, dimensions, precision)
    return _rounded_product(x.reshape(-1, x.shape[-1]), kernel).reshape(*x.shape[:-1], -1)


Dense = functools.partial(nn.Dense, dot_general=_product)
_dot = functools.partial(jnp.dot, preferred_element_type=jnp.float32)


@jax.custom_vjp
def _rounded_product(x: Float[Array, "m k"], kernel: Float[Array, "k n"]) -> Float[Array, "m n"]:
    """JAX's own gradient would keep one factor in float32, and so gain nothing."""
    return _forward(x, kernel)[0]


def _forward(x: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    factors = x.astype(jnp.bfloat16), kernel.astype(jnp.bfloat16)
    return _dot(*factors), factors


def _backward(factors: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    (x, kernel), gradient = factors, gradient.astype(jnp.bfloat16)
    # XLA's fast CPU kernel wants its left factor row by row.
    turned = jax.lax.platform_dependent(
        x.T, cpu=lambda a: with_layout_constraint(a, Layout((0, 1))), default=lambda a: a
    )
    return _dot(gradient, kernel.T), _dot(turned, gradient)


_rounded_product.defvjp(_forward, _backward)
