import jax
import jax.numpy as jnp
import numpy as np
import pytest

from capsnet_jax.routing import length, route, squash


def algorithm_1(u, alpha, transforms, iterations):
    slots = transforms if transforms.ndim == 4 else transforms[None]
    votes = jnp.einsum("ijru,biu->bijr", slots[np.arange(u.shape[1]) % len(slots)], u)
    b = jnp.zeros(votes.shape[:3])
    for _ in range(iterations):
        w = jax.nn.softmax(b, axis=2)
        s = jnp.sum((w * alpha[..., None])[..., None] * votes, axis=1)
        norm = jnp.linalg.norm(s, axis=-1, keepdims=True)
        r = norm**2 / (1 + norm**2) * s / norm
        b += jnp.sum(votes * r[:, None], axis=-1)
    return r, w.transpose(0, 2, 1)


def problem(seed, slots=()):
    rng = np.random.default_rng(seed)
    u = squash(rng.normal(size=(2, 12, 4)).astype(np.float32))
    transforms = rng.normal(size=(*slots, 5, 3, 4)).astype(np.float32)
    return u, rng.random((2, 12), np.float32), transforms


@pytest.mark.parametrize(("iterations", "slots"), [(1, ()), (3, ()), (3, (4,))])
def test_factored_routing_matches_algorithm_1(iterations, slots):
    def values_and_gradients(function):
        def run(*arguments):
            outputs = function(*arguments, iterations)
            return jnp.sum(jnp.sin(3 * outputs[0])), outputs

        return jax.jit(jax.value_and_grad(run, argnums=(0, 1, 2), has_aux=True))

    fast, literal = values_and_gradients(route), values_and_gradients(algorithm_1)
    for seed in range(10):
        results = fast(*problem(seed, slots)), literal(*problem(seed, slots))
        jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=2e-5, rtol=1e-4), *results)


def test_padding_routes_nothing():
    u, alpha, transforms = problem(0)
    padded = route(u, alpha * (np.arange(12) < 7), transforms, 3)[0]
    np.testing.assert_allclose(padded, route(u[:, :7], alpha[:, :7], transforms, 3)[0], atol=1e-6)


def test_a_zero_vector_has_finite_gradients():
    _, alpha, transforms = problem(0)
    gradient = jax.jit(jax.grad(lambda h: length(route(squash(h), alpha, transforms, 3)[0]).sum()))
    assert np.isfinite(gradient(jnp.zeros((2, 12, 4)))).all()
