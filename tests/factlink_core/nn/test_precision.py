import jax
import numpy as np

from factlink_core.nn import precision


def test_bfloat16_is_near_float32_in_outputs_and_gradients():
    layer, x = precision.Dense(24), np.random.default_rng(0).normal(size=(2, 5, 32)).astype("f4")
    params = layer.init(jax.random.key(0), x)

    @jax.jit
    def run(params, x):
        y, back = jax.vjp(layer.apply, params, x)
        to_params, to_x = back(y)
        return y, to_params["params"]["kernel"], to_x

    exact = run(params, x)
    with precision.using("bfloat16"):
        rounded = run(params, x)
    for ours, theirs in zip(rounded, exact, strict=True):
        assert ours.dtype == np.float32
        assert 1e-4 < np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) < 1e-2


def test_it_holds_while_an_item_is_made_and_not_while_it_is_used():
    made = precision.throughout("bfloat16", (precision.is_bfloat16() for _ in range(2)))
    assert [(within, precision.is_bfloat16()) for within in made] == [(True, False)] * 2


def test_float32_undoes_bfloat16_and_leaves_a_users_own_setting():
    with precision.using("bfloat16"), precision.using("float32"):
        assert not precision.is_bfloat16()
    with jax.default_matmul_precision("highest"), precision.using("float32"):
        assert jax.default_matmul_precision.value == "highest"
