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
    if (precision == "bfloat16") == is_bfloat16():
        return contextlib.nullcontext()  # JAX's setting may be the user's, such as "highest".
    return jax.default_matmul_precision(None if is_bfloat16() else precision)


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
    flat = matmul(x.reshape(-1, len(kernel)), kernel, factor_type())
    return flat.reshape(*x.shape[:-1], kernel.shape[1])


Dense = functools.partial(nn.Dense, dot_general=_product)
