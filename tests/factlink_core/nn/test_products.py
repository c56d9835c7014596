import jax
import jax.numpy as jnp
import numpy as np
import pytest

from factlink_core.nn.products import for_a_loop, in_a_loop, matmul

SHAPES = [(1, 1, 1), (1, 32, 40), (40, 32, 1), (40, 1, 32), (3, 2, 5), (64, 256, 9), (9, 16, 200)]
"""XLA chooses its kernel by the shape, and not each kernel takes bfloat16."""


def in_steps(a, b, dtype):
    kernel, slots = for_a_loop(b, *a.shape[:2], dtype)
    return jax.lax.map(lambda row: in_a_loop(row[0], kernel, row[1]), (a, slots))


@pytest.mark.parametrize(
    ("product", "left", "right", "dtype"),
    [
        (matmul, (), (), jnp.float32),
        (matmul, (), (), jnp.bfloat16),
        (matmul, (2,), (2,), jnp.float32),
        (in_steps, (3,), (), jnp.float32),
        (in_steps, (3,), (), jnp.bfloat16),
    ],
)
def test_products_and_their_gradients_are_the_plain_ones(product, left, right, dtype):
    rng = np.random.default_rng(0)
    inputs = [
        [rng.integers(-4, 5, shape).astype("f4") for shape in ((*left, m, k), (*right, k, n))]
        for m, k, n in SHAPES
    ]  # Small whole numbers lose nothing by rounding.

    def run(function):
        def with_gradients(a, b):
            y, back = jax.vjp(function, a, b)
            return y, *back(jnp.sign(y))

        return jax.tree.leaves(jax.jit(lambda own: [with_gradients(*pair) for pair in own])(inputs))

    for ours, plain in zip(run(lambda a, b: product(a, b, dtype)), run(jnp.matmul), strict=True):
        assert ours.dtype == np.float32
        np.testing.assert_array_equal(ours, plain)
