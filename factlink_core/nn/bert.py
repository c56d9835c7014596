"""BERT (Devlin et al. 2019), with weights from safetensors in a folder or on Hugging Face."""

import dataclasses
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import safetensors.numpy
from jaxtyping import Array, Bool, Float, Int
from tokenizers import Tokenizer

from factlink_core.errors import FactlinkError
from factlink_core.io import files, hub
from factlink_core.nn.batching import MASKED

_FILES = "config.json", "model.safetensors", "tokenizer.json"
_LAYER_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attended": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}


@dataclasses.dataclass(frozen=True)
class BertShape:
    """The sizes, by their names in `config.json`."""

    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int
    type_vocab_size: int = 2
    layer_norm_eps: float = 1e-12


@dataclasses.dataclass(frozen=True)
class PretrainedBert:
    shape: BertShape
    params: dict[str, Any]
    tokenizer: Tokenizer


class Bert(nn.Module):
    """The last layer's states for one segment of text."""

    shape: BertShape
    dropout: float = 0.1

    def setup(self) -> None:
        self.word = self._table("word", self.shape.vocab_size)
        self.position = self._table("position", self.shape.max_position_embeddings)
        self.token_type = self._table("token_type", self.shape.type_vocab_size)

    def _table(self, name: str, rows: int) -> Float[Array, "row hidden"]:
        return self.param(name, nn.initializers.normal(0.02), (rows, self.shape.hidden_size))

    @nn.compact
    def __call__(
        self,
        ids: Int[Array, "batch time"],
        mask: Bool[Array, "batch time"],
        training: bool = False,
        added: Float[Array, "batch time hidden"] | float = 0.0,
    ) -> Float[Array, "batch time hidden"]:
        """`added` joins the embeddings. Tokens past the last position share it."""
        shape = self.shape
        positions = jnp.take(self.position, jnp.arange(ids.shape[1]), axis=0, mode="clip")
        x = jnp.take(self.word, ids, axis=0) + positions + self.token_type[0] + added
        x = nn.LayerNorm(shape.layer_norm_eps, name="norm")(x)
        x = nn.Dropout(self.dropout, deterministic=not training)(x)
        for number in range(shape.num_hidden_layers):
            x = _Layer(shape, self.dropout, name=f"layer_{number}")(x, mask, training)
        return x


class _Layer(nn.Module):
    shape: BertShape
    dropout: float

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch time hidden"], mask: Bool[Array, "batch time"], training: bool
    ) -> Float[Array, "batch time hidden"]:
        shape, (size, time, width) = self.shape, x.shape
        drop = nn.Dropout(self.dropout, deterministic=not training)
        x = x.reshape(size * time, width)  # XLA's CPU kernels are faster on matrices.
        q, k, v = (
            nn.Dense(width, name=name)(x).reshape(size, time, shape.num_attention_heads, -1)
            for name in ("query", "key", "value")
        )
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / q.shape[-1] ** 0.5
        weights = drop(nn.softmax(jnp.where(mask[:, None, None], scores, MASKED)))
        attended = jnp.einsum("bhqk,bkhd->bqhd", weights, v).reshape(x.shape)
        x += drop(nn.Dense(width, name="attended")(attended))
        x = nn.LayerNorm(shape.layer_norm_eps, name="attention_norm")(x)
        hidden = nn.Dense(shape.intermediate_size, name="expand")(x)
        hidden *= 0.5 + 0.5 * jax.lax.erf(hidden / 2**0.5)  # GELU. Flax's goes by the slower erfc.
        x += drop(nn.Dense(width, name="contract")(hidden))
        return nn.LayerNorm(shape.layer_norm_eps, name="output_norm")(x).reshape(size, time, width)


def load_bert(name: str) -> PretrainedBert:
    """Loads a folder, or else a model of that name on Hugging Face."""
    config_file, weights_file, tokenizer_file = (fetch_model_file(name, file) for file in _FILES)
    config = files.read_object(config_file)
    expected = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}
    for key, value in expected.items():
        if config.get(key, value) != value:
            raise FactlinkError(f'{name}: its {key} is "{config[key]}". Choose one with "{value}".')
    try:
        known = {field.name for field in dataclasses.fields(BertShape)}
        shape = BertShape(**{key: value for key, value in config.items() if key in known})
        params = _convert(safetensors.numpy.load_file(weights_file), shape)
        tokenizer = Tokenizer.from_file(str(tokenizer_file))
    except Exception as error:  # Both readers raise the bare class.
        raise FactlinkError(f"{name}: not a whole BERT model ({error!r}). Get it again.") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return PretrainedBert(shape, params, tokenizer)


def fetch_model_file(name: str, file: str) -> Path:
    if Path(name).is_dir():
        if not (path := Path(name, file)).is_file():
            raise FactlinkError(f"{name}: has no {file}. It needs {', '.join(_FILES)}.")
        return path
    return hub.fetch_file(name, file, remedy=f"If you meant a folder, there is none at {name}.")


def _convert(tensors: dict[str, np.ndarray], shape: BertShape) -> dict[str, Any]:
    """PyTorch's names and layout to ours. The original release says gamma and beta."""
    plain = {
        key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): value
        for key, value in tensors.items()
    }

    def tensor(key: str) -> np.ndarray:
        return plain[key].astype(np.float32, copy=False)

    def module(prefix: str) -> dict[str, np.ndarray]:
        kind = "scale" if prefix.endswith("LayerNorm") else "kernel"
        return {kind: tensor(f"{prefix}.weight").T, "bias": tensor(f"{prefix}.bias")}

    tables = "word", "position", "token_type"
    params: dict[str, Any] = {t: tensor(f"embeddings.{t}_embeddings.weight") for t in tables}
    params["norm"] = module("embeddings.LayerNorm")
    for number in range(shape.num_hidden_layers):
        params[f"layer_{number}"] = {
            ours: module(f"encoder.layer.{number}.{theirs}")
            for ours, theirs in _LAYER_NAMES.items()
        }
    return params
