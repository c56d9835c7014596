"""Recurrent layers: a cell written for one step, lifted over time by `nn.scan`."""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from factlink_core.nn.precision import Dense, factor_type
from factlink_core.nn.products import LoopKernel, Slots, for_a_loop, in_a_loop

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


class _Affine(nn.Module):
    """The parameters of an `nn.Dense`."""

    @nn.compact
    def __call__(self, inputs: int, outputs: int) -> tuple[Array, Array]:
        kernel = self.param("kernel", nn.initializers.lecun_normal(), (inputs, outputs))
        return kernel, self.param("bias", nn.initializers.zeros, (outputs,))


class PeepholeLSTMCell(nn.Module):
    """Graves (2013), with diagonal peepholes V: each gate sees its own unit of the cell.

    i, f = sigmoid(W x + U h + V c);  c' = f * c + i * tanh(W_c x + U_c h)
    o = sigmoid(W_o x + U_o h + V_o c');  h' = o * tanh(c')
    """

    inputs: int
    width: int
    candidate_peephole: bool = False
    """Adds V_c c within the tanh of c', as Zhang et al. (2019) write the cell."""

    def setup(self) -> None:
        width, zeros = self.width, nn.initializers.zeros
        self.kernel, self.bias = _Affine(name="WU")(self.inputs + width, 4 * width)
        self.v = self.param("V", zeros, (3, width))
        self.v_c = self.param("V_c", zeros, (width,)) if self.candidate_peephole else 0.0

    def prepare(self, time: int, batch: int) -> tuple[LoopKernel, Slots]:
        return for_a_loop(self.kernel, time, batch, factor_type())

    def __call__(
        self,
        state: LSTMState,
        kernel: LoopKernel,
        slots: Slots,
        x: Float[Array, "batch input"],
        carries: Bool[Array, " batch"],
    ) -> LSTMState:
        """One step. Where `carries` is false, it starts from a zero state."""
        h, c = (jnp.where(carries[:, None], part, 0) for part in state)
        gates = in_a_loop(jnp.concatenate([x, h], axis=-1), kernel, slots) + self.bias
        return _gated(gates, c, self.v, self.v_c)


@functools.partial(jax.checkpoint, prevent_cse=False)
def _gated(gates: Array, c: Array, v: Array, v_c: Array) -> LSTMState:
    """The gradient computes this again, which is faster than keeping its values for each step."""
    (i, f, g, o), (v_i, v_f, v_o) = jnp.split(gates, 4, axis=-1), v
    # The 1 is the forget gate's initial bias.
    c = _sigmoid(f + v_f * c + 1) * c + _sigmoid(i + v_i * c) * jnp.tanh(g + v_c * c)
    return _sigmoid(o + v_o * c) * jnp.tanh(c), c


def _sigmoid(x: Array) -> Array:
    """On a CPU, tanh is several times as fast as the usual exp and division."""
    return 0.5 + 0.5 * jnp.tanh(0.5 * x)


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


def _over_time(step: Any, axis: int = 1, *, reverse: bool = False) -> Any:
    return nn.scan(
        step,
        variable_broadcast="params",
        split_rngs={"params": False},
        in_axes=axis,
        out_axes=axis,
        reverse=reverse,
        unroll=1 if jax.default_backend() == "cpu" else _UNROLLED,
    )


def _has_next(mask: Bool[Array, "batch time"]) -> Bool[Array, "batch time"]:
    return jnp.pad(mask[:, 1:], ((0, 0), (0, 1)))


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
        return _over_time(GRUCell, reverse=self.reverse)(name="cell")(h, x, carries)[1]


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
    """A peephole LSTM in both directions, summed. Padding is on the right.

    One loop runs both, so that they can work side by side.
    """

    inputs: int
    width: int
    candidate_peephole: bool = False

    def setup(self) -> None:
        sizes = self.inputs, self.width, self.candidate_peephole
        self.forward, self.backward = PeepholeLSTMCell(*sizes), PeepholeLSTMCell(*sizes)

    def __call__(
        self, x: Float[Array, "batch time input"], mask: Bool[Array, "batch time"]
    ) -> Float[Array, "batch time width"]:
        (batch, time), x = mask.shape, x.swapaxes(0, 1)
        ahead, slots_ahead = self.forward.prepare(time, batch)
        behind, slots_behind = self.backward.prepare(time, batch)

        def step(layer: BiLSTM, states: Any, first: Any, last: Any) -> tuple[Any, Any]:
            states = (
                layer.forward(states[0], ahead, *first),
                layer.backward(states[1], behind, *last),
            )
            return states, [h for h, _ in states]

        zeros = (jnp.zeros((batch, self.width)),) * 2
        rows = (slots_ahead, x, mask.T), (slots_behind, x[::-1], _has_next(mask).T[::-1])
        forward, backward = _over_time(step, axis=0)(self, (zeros, zeros), *rows)[1]
        return (forward + backward[::-1]).swapaxes(0, 1)


class BiRNN(nn.Module):
    """A plain RNN in both directions, summed. Padding is on the right."""

    width: int

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch time input"], mask: Bool[Array, "batch time"]
    ) -> Float[Array, "batch time width"]:
        zeros, backward = jnp.zeros((len(x), self.width)), _over_time(ElmanCell, reverse=True)
        h = _over_time(ElmanCell)(name="forward")(zeros, x, mask)[1]
        return h + backward(name="backward")(zeros, x, _has_next(mask))[1]
