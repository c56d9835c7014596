"""Our weights in a PyTorch module.

`nn.LSTM` has no peepholes. Ours start at zero, so the first outputs are equal.
"""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
torch.backends.cuda.matmul.allow_tf32 = True  # As JAX does on a GPU.

Arrays = dict[str, Any]
Tensor = Any


def computing_in(precision: str) -> Any:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=precision == "bfloat16")


class Model(nn.Module):
    """Holds our weights by their paths. Those of recurrent layers move into PyTorch's layers."""

    def __init__(self, weights: Arrays) -> None:
        super().__init__()
        rest, self.rnn = dict(weights), nn.ModuleDict()
        for path in weights:
            if path.endswith("cell/W/kernel"):
                self.rnn[path.partition("/")[0]] = _gru(rest, path.removesuffix("W/kernel"))
            elif path.endswith("forward/WU/kernel"):
                self.rnn["lstm"] = _lstm(rest, path.removesuffix("forward/WU/kernel"))
        self.w = nn.ParameterDict({k: nn.Parameter(torch.tensor(v)) for k, v in rest.items()})

    def dense(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.w[f"{name}/kernel"].T, self.w[f"{name}/bias"])

    def norm(self, name: str, x: Tensor, epsilon: float = 1e-6) -> Tensor:
        scale, bias = self.w[f"{name}/scale"], self.w[f"{name}/bias"]
        return functional.layer_norm(x, scale.shape, scale, bias, epsilon)

    def rows(self, name: str, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.w[name])


def _gru(weights: Arrays, prefix: str) -> Any:
    w, w_bias, u, u_bias = (
        weights.pop(f"{prefix}{matrix}/{part}") for matrix in "WU" for part in ("kernel", "bias")
    )
    values = {"weight_ih": w.T, "weight_hh": u.T, "bias_ih": w_bias, "bias_hh": u_bias}
    gru = nn.GRU(len(w), len(u), batch_first=True)
    gru.load_state_dict({f"{name}_l0": torch.tensor(value) for name, value in values.items()})
    return gru


def _lstm(weights: Arrays, prefix: str) -> Any:
    state: Arrays = {}
    for direction, suffix in (("forward", "l0"), ("backward", "l0_reverse")):
        parts = "WU/kernel", "WU/bias", "V"
        both, bias, _ = (weights.pop(f"{prefix}{direction}/{part}") for part in parts)
        width = len(bias) // 4
        values = {"weight_ih": both[:-width].T, "weight_hh": both[-width:].T, "bias_ih": bias}
        values["bias_hh"] = np.repeat(np.array([0, 1, 0, 0], np.float32), width)
        state |= {f"{name}_{suffix}": torch.tensor(value) for name, value in values.items()}
    lstm = nn.LSTM(len(both) - width, width, batch_first=True, bidirectional=True)
    lstm.load_state_dict(state)
    return lstm
