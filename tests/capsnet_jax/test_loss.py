import jax
import numpy as np
import pytest

from capsnet_jax.loss import sliding_margin_loss


def test_the_margin_slides_with_the_boundary():
    lengths, labels = np.array([[0.7, 0.3, 0.05]]), np.array([[True, False, False]])

    def loss(boundary):
        return sliding_margin_loss(lengths, labels, boundary, gamma=0.4, absent_weight=0.5)[0]

    assert loss(0.5) == pytest.approx(0.2**2 + 0.5 * 0.2**2)
    assert jax.grad(loss)(0.5) == pytest.approx(2 * 0.2 - 0.5 * 2 * 0.2)
