"""Recurrent layers: a cell written for one step, lifted over time by `nn.scan`."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from factlink_core.nn.precision import Dense

LSTMState = tuple[Float[Array, "batch width"], Float[Array, "batch width"]]
"""h and c."""
_UNROLLED = 8
"""The steps in one turn of the loop on a GPU, where each turn has a fixed cost."""


class GRUCell(nn.Module):
    """Cho et al. (2014), with the reset gate applied after the product, as cuDNN has it.

    r, z = sigmoid(W x + U h);  n = tanh(W_n x + r * U_n h);  h' = z * h + (1 - z) * n
    """

    @nn.compact
    def __call__(
        self,
        h: Float[Array, "batch width"],
        x: Float[Array, "batch input"],
        carries: Bool[Array, " batch"],
    ) -> tuple[Float[Array, "batch width"], Float[Array, "batch width"]]:
        """One step. Where `carries` is false, it starts from a zero state."""
        h = jnp.where(carries[:, None], h, 0)
        gates = 3 * h.shape[-1]
        recurrent = Dense(gates, kernel_init=nn.initializers.orthogonal(), name="U")
        x_r, x_z, x_n = jnp.split(Dense(gates, name="W")(x), 3, axis=-1)
        h_r, h_z, h_n = jnp.split(recurrent(h), 3, axis=-1)
        r, z = nn.sigmoid(x_r + h_r), nn.sigmoid(x_z + h_z)
        h = z * h + (1 - z) * jnp.tanh(x_n + r * h_n)
        return h, h


class PeepholeLSTMCell(nn.Module):
    """Graves (2013), with diagonal peepholes V: each gate sees its own unit of the cell.

    i, f = sigmoid(W x + U h + V c);  c' = f * c + i * tanh(W_c x + U_c h)
    o = sigmoid(W_o x + U_o h + V_o c');  h' = o * tanh(c')
    """

    candidate_peephole: bool = False
    """Adds V_c c within the tanh of c', as Zhang et al. (2019) write the cell."""

    @nn.compact
    def __call__(
        self,
        state: LSTMState,
        x: Float[Array, "batch input"],
        carries: Bool[Array, " batch"],
    ) -> tuple[LSTMState, Float[Array, "batch width"]]:
        """One step. Where `carries` is false, it starts from a zero state."""
        h, c = (jnp.where(carries[:, None], part, 0) for part in state)
        width = h.shape[-1]
        v_i, v_f, v_o = self.param("V", nn.initializers.zeros, (3, width))
        gates = Dense(4 * width, name="WU")(jnp.concatenate([x, h], axis=-1))
        i, f, g, o = jnp.split(gates, 4, axis=-1)
        if self.candidate_peephole:
            g += self.param("V_c", nn.initializers.zeros, (width,)) * c
        # The 1 is the forget gate's initial bias.
        c = nn.sigmoid(f + v_f * c + 1) * c + nn.sigmoid(i + v_i * c) * jnp.tanh(g)
        h = nn.sigmoid(o + v_o * c) * jnp.tanh(c)
        return (h, c), h


class ElmanCell(nn.Module):
    """h' = tanh(W x + U h)."""

    @nn.compact
    def __call__(
        self,
        h: Float[Array, "batch width"],
        x: Float[Array, "batch input"],
        carries: Bool[Array, " batch"],
    ) -> tuple[Float[Array, "batch width"], Float[Array, "batch width"]]:
        """One step. Where `carries` is false, it starts from a zero state."""
        both = jnp.concatenate([x, jnp.where(carries[:, None], h, 0)], axis=-1)
        h = jnp.tanh(Dense(h.shape[-1], name="WU")(both))
        return h, h


def _over_time(cell: type[nn.Module], *, reverse: bool, name: str, **fields: Any) -> nn.Module:
    scanned = nn.scan(
        cell,
        variable_broadcast="params",
        split_rngs={"params": False},
        in_axes=1,
        out_axes=1,
        reverse=reverse,
        unroll=1 if jax.default_backend() == "cpu" else _UNROLLED,
    )
    return scanned(name=name, **fields)


def _has_next(mask: Bool[Array, "batch time"]) -> Bool[Array, "batch time"]:
    return jnp.pad(mask[:, 1:], ((0, 0), (0, 1)))


def _both_ways(
    cell: type[nn.Module], zeros: Any, x: Array, mask: Array, **fields: Any
) -> Float[Array, "batch time width"]:
    forward = _over_time(cell, reverse=False, name="forward", **fields)
    backward = _over_time(cell, reverse=True, name="backward", **fields)
    return forward(zeros, x, mask)[1] + backward(zeros, x, _has_next(mask))[1]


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
        return _over_time(GRUCell, reverse=self.reverse, name="cell")(h, x, carries)[1]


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
    candidate_peephole: bool = False

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch time input"], mask: Bool[Array, "batch time"]
    ) -> Float[Array, "batch time width"]:
        zeros = (jnp.zeros((x.shape[0], self.width)),) * 2
        peephole = self.candidate_peephole
        return _both_ways(PeepholeLSTMCell, zeros, x, mask, candidate_peephole=peephole)


class BiRNN(nn.Module):
    """A plain RNN in both directions, summed. Padding is on the right."""

    width: int

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch time input"], mask: Bool[Array, "batch time"]
    ) -> Float[Array, "batch time width"]:
        return _both_ways(ElmanCell, jnp.zeros((x.shape[0], self.width)), x, mask)
