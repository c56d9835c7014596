import jax
import numpy as np
import pytest
from jax.test_util import check_grads
from scipy.special import expit

from factlink_core.nn.recurrent import GRU, BiGRU, BiLSTM, BiRNN

X = np.random.default_rng(0).normal(size=(1, 6, 3)).astype(np.float32)
ALL = np.ones((1, 6), bool)


def random_params(layer):
    rng = np.random.default_rng(1)
    shapes = jax.eval_shape(layer.init, jax.random.key(0), X, ALL)
    return jax.tree.map(lambda leaf: rng.normal(0, 0.5, leaf.shape).astype(np.float32), shapes)


def test_gru_matches_its_equations():
    variables = random_params(GRU(4))
    cell, h, expected = variables["params"]["cell"], np.zeros(4), []
    for x in X[0]:
        x_r, x_z, x_n = np.split(x @ cell["W"]["kernel"] + cell["W"]["bias"], 3)
        h_r, h_z, h_n = np.split(h @ cell["U"]["kernel"] + cell["U"]["bias"], 3)
        z = expit(x_z + h_z)
        h = z * h + (1 - z) * np.tanh(x_n + expit(x_r + h_r) * h_n)
        expected.append(h)
    np.testing.assert_allclose(GRU(4).apply(variables, X, ALL)[0], expected, atol=1e-5)


@pytest.mark.parametrize("candidate_peephole", [False, True])
def test_bilstm_sums_two_peephole_lstms(candidate_peephole):
    def run(cell, xs):
        h, c = np.zeros((2, 4))
        for x in xs:
            i, f, g, o = np.split(np.append(x, h) @ cell["WU"]["kernel"] + cell["WU"]["bias"], 4)
            g = g + cell["V_c"] * c if candidate_peephole else g
            c = expit(f + cell["V"][1] * c + 1) * c + expit(i + cell["V"][0] * c) * np.tanh(g)
            h = expit(o + cell["V"][2] * c) * np.tanh(c)
            yield h

    assert_sums_both_ways(BiLSTM(3, 4, candidate_peephole), run)


def test_birnn_sums_two_plain_rnns():
    def run(cell, xs):
        h = np.zeros(4)
        for x in xs:
            yield (h := np.tanh(np.append(x, h) @ cell["WU"]["kernel"] + cell["WU"]["bias"]))

    assert_sums_both_ways(BiRNN(4), run)


def assert_sums_both_ways(layer, run):
    variables = random_params(layer)
    forward = list(run(variables["params"]["forward"], X[0]))
    backward = list(run(variables["params"]["backward"], X[0, ::-1]))[::-1]
    actual = layer.apply(variables, X, ALL)[0]
    np.testing.assert_allclose(actual, np.add(forward, backward), atol=1e-5)


@pytest.mark.parametrize("layer", [BiGRU(4), BiLSTM(3, 4), BiRNN(4)])
def test_padding_does_not_change_states(layer):
    variables = random_params(layer)
    padded = layer.apply(variables, X, np.arange(6)[None] < 4)
    np.testing.assert_allclose(
        padded[:, :4], layer.apply(variables, X[:, :4], ALL[:, :4]), atol=1e-6
    )


@pytest.mark.parametrize("layer", [BiGRU(4), BiLSTM(3, 4)])
def test_padding_gets_no_gradient(layer):
    def loss(x):
        return (layer.apply(random_params(layer), x, np.arange(6)[None] < 4)[:, :4] ** 2).sum()

    assert np.any(jax.grad(loss)(X)[0], axis=-1).tolist() == [True] * 4 + [False] * 2


def test_sequences_that_share_a_row_do_not_mix():
    variables, carries = random_params(GRU(4)), np.arange(6)[None] != 4
    alone = GRU(4).apply(variables, X[:, 4:], ALL[:, 4:])
    np.testing.assert_allclose(GRU(4).apply(variables, X, carries)[:, 4:], alone, atol=1e-6)


def test_the_lstms_gradients_are_those_of_finite_differences():
    layer, x = BiLSTM(3, 4, True), np.concatenate([X, -X[:, ::-1]])
    mask = np.arange(6) < np.array([[6], [4]])
    run = jax.jit(lambda variables, x: layer.apply(variables, x, mask))
    check_grads(run, (random_params(layer), x), 1, ["rev"], atol=5e-3, rtol=5e-3, eps=1e-3)
