"""Recurrent layers: the cells' equations for one step, and their weights as Flax modules."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from factlink_core.nn.time_loop import Cell, State, Weights, over_time


def gru_update(state: State, biases: tuple[Array, Array], from_x: Array, from_h: Array) -> State:
    """Cho et al. (2014), with the reset gate applied after the product, as cuDNN has it.

    r, z = sigmoid(W x + U h);  n = tanh(W_n x + r * U_n h);  h' = z * h + (1 - z) * n
    """
    x_r, x_z, x_n = jnp.split(from_x + biases[0], 3, axis=-1)
    h_r, h_z, h_n = jnp.split(from_h + biases[1], 3, axis=-1)
    r, z = nn.sigmoid(x_r + h_r), nn.sigmoid(x_z + h_z)
    return (z * state[0] + (1 - z) * jnp.tanh(x_n + r * h_n),)


def lstm_update(state: State, vectors: tuple[Array, Array], gates: Array) -> State:
    """Graves (2013), with diagonal peepholes V: each gate sees its own unit of the cell.

    i, f = sigmoid(W x + U h + V c);  c' = f * c + i * tanh(W_c x + U_c h)
    o = sigmoid(W_o x + U_o h + V_o c');  h' = o * tanh(c')
    """
    (_, c), (bias, (v_i, v_f, v_o)) = state, vectors
    i, f, g, o = jnp.split(gates + bias, 4, axis=-1)
    # The 1 is the forget gate's initial bias.
    c = nn.sigmoid(f + v_f * c + 1) * c + nn.sigmoid(i + v_i * c) * jnp.tanh(g)
    return nn.sigmoid(o + v_o * c) * jnp.tanh(c), c


_GRU, _LSTM = Cell(gru_update, sums=False), Cell(lstm_update, sums=True)


class GRU(nn.Module):
    """A GRU over rows that may hold several sequences, or padding, side by side."""

    width: int
    reverse: bool = False

    @nn.compact
    def __call__(
        self,
        x: Float[Array, "batch time input"],
        carries: Bool[Array, "batch time"],
        initial: Float[Array, "batch width"] | None = None,
    ) -> Float[Array, "batch time width"]:
        """`carries[:, t]` says whether step t takes over the state of the step run before it."""
        h = jnp.zeros((x.shape[0], self.width)) if initial is None else initial
        weights = _GRUWeights(name="cell")(x.shape[-1], self.width)
        return _batch_first(_GRU, self.reverse, weights, (h,), x, carries)


class BiGRU(nn.Module):
    """Both directions, of half the width each, side by side. Padding is on the right."""

    width: int

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch time input"], mask: Bool[Array, "batch time"]
    ) -> Float[Array, "batch time width"]:
        forward = GRU(self.width // 2, name="forward")(x, mask)
        backward = GRU(self.width - self.width // 2, reverse=True, name="backward")
        return jnp.concatenate([forward, backward(x, _has_next(mask))], axis=-1)


class BiLSTM(nn.Module):
    """A peephole LSTM in both directions, summed. Padding is on the right."""

    width: int

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch time input"], mask: Bool[Array, "batch time"]
    ) -> Float[Array, "batch time width"]:
        zeros = (jnp.zeros((x.shape[0], self.width)),) * 2
        ahead, back = (
            _LSTMWeights(name=name)(x.shape[-1], self.width) for name in ("forward", "backward")
        )
        forward = _batch_first(_LSTM, False, ahead, zeros, x, mask)
        return forward + _batch_first(_LSTM, True, back, zeros, x, _has_next(mask))


class _Affine(nn.Module):
    """The parameters of an `nn.Dense`."""

    @nn.compact
    def __call__(self, init: Any, inputs: int, outputs: int) -> tuple[Array, Array]:
        kernel = self.param("kernel", init, (inputs, outputs))
        return kernel, self.param("bias", nn.initializers.zeros, (outputs,))


class _GRUWeights(nn.Module):
    @nn.compact
    def __call__(self, inputs: int, width: int) -> Weights:
        w, w_bias = _Affine(name="W")(nn.initializers.lecun_normal(), inputs, 3 * width)
        u, u_bias = _Affine(name="U")(nn.initializers.orthogonal(), width, 3 * width)
        return Weights(w, u, (w_bias, u_bias))


class _LSTMWeights(nn.Module):
    @nn.compact
    def __call__(self, inputs: int, width: int) -> Weights:
        peepholes = self.param("V", nn.initializers.zeros, (3, width))
        both, bias = _Affine(name="WU")(nn.initializers.lecun_normal(), inputs + width, 4 * width)
        return Weights(both[:inputs], both[inputs:], (bias, peepholes))


def _batch_first(
    cell: Cell, reverse: bool, weights: Weights, state: State, x: Array, carries: Array
) -> Float[Array, "batch time width"]:
    return over_time(cell, reverse, weights, state, x.swapaxes(0, 1), carries.T).swapaxes(0, 1)


def _has_next(mask: Bool[Array, "batch time"]) -> Bool[Array, "batch time"]:
    return jnp.pad(mask[:, 1:], ((0, 0), (0, 1)))
