import numpy as np
import pytest

from capsnet_jax.baselines import pool, sigmoid_loss, softmax_loss


def test_a_baseline_is_taught_na_only_where_there_is_no_label():
    logits = np.log([[0.1, 0.2, 0.7]] * 2)
    losses = softmax_loss(logits, np.array([[True, True], [False, False]]))
    np.testing.assert_allclose(losses, [-np.log(0.1 * 0.2) / 2, -np.log(0.7)], rtol=1e-6)


def test_under_a_sigmoid_each_label_has_its_own_loss():
    logits = np.log([[4, 1 / 9]] * 2, dtype=np.float32)
    losses = sigmoid_loss(logits, np.array([[True, True], [False, False]]))
    np.testing.assert_allclose(losses, [-np.log(0.8 * 0.1), -np.log(0.2 * 0.9)], rtol=1e-6)


@pytest.mark.parametrize(("clustering", "pooled"), [("max", [0.5, -0.2]), ("average", [0.3, -0.4])])
def test_pooling_leaves_out_padding(clustering, pooled):
    h, mask = np.array([[[0.1, -0.2], [0.5, -0.6], [0.9, 0.0]]]), np.array([[True, True, False]])
    np.testing.assert_allclose(pool(clustering, h, mask)[0], pooled, rtol=1e-6)
