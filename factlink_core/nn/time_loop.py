"""A recurrent cell over time, with a backward pass that takes weight gradients after the loop.

Left to autodiff, each step adds a whole matrix to the gradient of each weight, which for a small
batch costs more than the products do. Here a step passes back only the gradients of its gates.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

State = tuple[Float[Array, "batch width"], ...]
"""The first part is h, the output."""


class Cell(NamedTuple):
    update: Callable[..., State]
    """From the state, V, and the products W x and U h, with no matrix product of its own."""
    sums: bool
    """Whether it takes the two products as their sum."""


class Weights(NamedTuple):
    W: Float[Array, "input gates"]
    U: Float[Array, "width gates"]
    V: Any
    """The vectors that the cell applies element by element, such as biases."""


def step(
    cell: Cell,
    weights: Weights,
    state: State,
    x: Float[Array, "batch input"],
    carries: Bool[Array, " batch"],
) -> tuple[State, tuple[State, tuple[Array, ...]]]:
    """The next state, and all that it was made from. Where `carries` is false, it starts anew."""
    state = _kept(state, carries)
    from_x, from_h = x @ weights.W, state[0] @ weights.U
    products = (from_x + from_h,) if cell.sums else (from_x, from_h)
    return cell.update(state, weights.V, *products), (state, products)


def _forward(
    cell: Cell,
    reverse: bool,
    weights: Weights,
    state: State,
    x: Float[Array, "time batch input"],
    carries: Bool[Array, "time batch"],
) -> tuple[Float[Array, "time batch width"], Any]:
    def forward(state: State, inputs: tuple[Array, Array]) -> tuple[State, Any]:
        state, saved = step(cell, weights, state, *inputs)
        return state, (state[0], saved)

    h, saved = jax.lax.scan(forward, state, (x, carries), reverse=reverse)[1]
    return h, (weights, x, carries, *saved)


def _backward(cell: Cell, reverse: bool, saved: Any, d_h: Array) -> tuple[Any, ...]:
    weights, x, carries, states, products = saved
    back = weights.U.T

    def backward(carry: tuple[State, Any], inputs: Any) -> tuple[tuple[State, Any], list[Array]]:
        (d_next, d_vectors), (d_h, carries, state, products) = carry, inputs
        pull = jax.vjp(cell.update, state, weights.V, *products)[1]
        d_state, d_own, *d_products = pull((d_next[0] + d_h, *d_next[1:]))
        d_state = _kept((d_state[0] + d_products[-1] @ back, *d_state[1:]), carries)
        return (d_state, jax.tree.map(jnp.add, d_vectors, d_own)), d_products

    zeros = jax.tree.map(jnp.zeros_like, (tuple(part[0] for part in states), weights.V))
    inputs = d_h, carries, states, products
    (d_state, d_vectors), d_products = jax.lax.scan(backward, zeros, inputs, reverse=not reverse)
    d_from_x, d_from_h = _rows(d_products[0]), _rows(d_products[-1])
    d_weights = Weights(_rows(x).T @ d_from_x, _rows(states[0]).T @ d_from_h, d_vectors)
    return d_weights, d_state, (d_from_x @ weights.W.T).reshape(x.shape), None


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def over_time(
    cell: Cell,
    reverse: bool,
    weights: Weights,
    state: State,
    x: Float[Array, "time batch input"],
    carries: Bool[Array, "time batch"],
) -> Float[Array, "time batch width"]:
    """Each step's h."""
    return _forward(cell, reverse, weights, state, x, carries)[0]


over_time.defvjp(_forward, _backward)


def _kept(state: State, carries: Bool[Array, " batch"]) -> State:
    return tuple(jnp.where(carries[:, None], part, 0) for part in state)


def _rows(x: Float[Array, "time batch width"]) -> Float[Array, "row width"]:
    return x.reshape(-1, x.shape[-1])
