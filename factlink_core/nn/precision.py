"""Matrix products in bfloat16. Weights, sums and the loss stay in float32."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from typing import Any, TypeVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array

from factlink_core.nn.products import matmul

Item = TypeVar("Item")


def using(precision: str) -> contextlib.AbstractContextManager[Any]:
    """What is traced within it computes its `Dense` layers so."""
    is_rounded = precision == "bfloat16"
    return jax.default_matmul_precision(precision) if is_rounded else contextlib.nullcontext()


def is_bfloat16() -> bool:
    return jax.default_matmul_precision.value == "bfloat16"


def factor_type() -> Any:
    return jnp.bfloat16 if is_bfloat16() else jnp.float32


def throughout(precision: str, items: Iterator[Item]) -> Iterator[Item]:
    """Each item is made `using` it. The code that takes the items is not affected."""
    while True:
        with using(precision):
            made = list(itertools.islice(items, 1))
        if not made:
            return
        yield made[0]


def _product(x: Array, kernel: Array, dimensions: Any, precision: Any = None) -> Array:
    return matmul(x.reshape(-1, x.shape[-1]), kernel, factor_type()).reshape(*x.shape[:-1], -1)


Dense = functools.partial(nn.Dense, dot_general=_product)
