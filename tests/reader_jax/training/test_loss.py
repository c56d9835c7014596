import jax
import numpy as np
import pytest
from scipy.special import expit, softmax

from reader_jax.training.loss import choice_loss, fact_loss, tag_loss


@pytest.fixture
def logits():
    return np.random.default_rng(0).normal(0, 2, (4, 3)).astype(np.float32)


def test_a_tags_loss_counts_all_that_are_right_and_skips_open_words(logits):
    right = np.array([[1, 0, 0], [0, 1, 1], [1, 0.5, 0], [0, 0, 0]], np.float32)
    p = softmax(logits, axis=1)
    expected = -np.log([p[0, 0], p[1, 1] + p[1, 2], p[2, 0] + p[2, 1] / 2]).sum()
    assert tag_loss(logits, right) == pytest.approx(expected, rel=1e-5)


def test_a_choice_is_a_softmax_over_the_present_options_and_none(logits):
    present = np.array([[1, 1, 1], [1, 1, 0], [0, 1, 1], [0, 0, 0]], bool)
    right = np.array([[1, 0, 1], [0, 1, 0], [0, 0, 0], [0, 0, 0]], bool)
    expected = 0
    for row, has, is_right in zip(logits, present, right, strict=True):
        *options, none = softmax([*row[has], 0])
        expected -= np.log(np.dot(options, is_right[has]) if is_right.any() else none)
    loss, gradient = jax.jit(jax.value_and_grad(choice_loss))(logits, present, right)
    assert loss == pytest.approx(expected, rel=1e-5)
    assert np.isfinite(gradient).all() and not gradient[~present].any()


@pytest.mark.parametrize("padding", [0, 3])
def test_a_bag_of_cells_is_one_fact_shared_by_their_softmax(logits, padding):
    negatives = np.array([[1, 0, 0.25], [0, 3, 1], [1, 0, 0], [0, 0, 0]], np.float32)
    cells, bags = (np.pad(column, (0, padding)) for column in ([1, 3, 7], [1, 2, 2]))
    wanted = np.zeros(logits.size)
    wanted[1], wanted[[3, 7]] = 1, softmax(logits.ravel()[[3, 7]])
    positives = np.float32(0.75) * (negatives == 0.25)
    wanted, p = wanted.reshape(logits.shape) + positives, expit(logits)
    loss, gradient = jax.jit(jax.value_and_grad(fact_loss))(
        logits, negatives, positives, cells, bags
    )
    assert loss == pytest.approx(-(wanted * np.log(p) + negatives * np.log(1 - p)).sum(), rel=1e-5)
    np.testing.assert_allclose(gradient, wanted * (p - 1) + negatives * p, atol=1e-5)
