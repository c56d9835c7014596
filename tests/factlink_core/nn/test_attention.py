import jax
import numpy as np

from factlink_core.nn.attention import attend
from factlink_core.nn.batching import MASKED


def test_outputs_and_gradients_are_those_of_the_librarys_attention():
    rng = np.random.default_rng(0)
    q, k, v, cotangent = 3 * rng.normal(size=(4, 2, 7, 3, 8)).astype("f4")
    bias = np.where(rng.random((2, 1, 7, 7)) < 0.4, MASKED, rng.normal(size=(7, 7))).astype("f4")
    ours, theirs = (
        (function(q, k, v, bias), *jax.vjp(function, q, k, v, bias)[1](cotangent))
        for function in (attend, jax.nn.dot_product_attention)
    )
    for own, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(own, expected, atol=1e-4)
