"""BERT (Devlin et al. 2019), with weights from safetensors in a folder or on Hugging Face."""

import dataclasses
from collections.abc import Callable, Mapping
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
from factlink_core.nn import precision
from factlink_core.nn.attention import attend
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
    """The last layer's states."""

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
        texts: Int[Array, "batch time"] | Bool[Array, "batch time"],
        training: bool = False,
        added: Float[Array, "batch time hidden"] | float = 0.0,
        bias: Float[Array, "head time time"] | float = 0.0,
    ) -> Float[Array, "batch time hidden"]:
        """`texts` has one value along each text of a row, and another for padding: a mask will do.

        Each text is read on its own. One that is longer than the positions go is read in windows
        of that length. `added` joins the embeddings, and `bias` the logits of attention.
        """
        shape, index = self.shape, jnp.arange(ids.shape[1])
        starts = jax.lax.cummax(jnp.where(texts != jnp.roll(texts, 1, axis=1), index, 0), axis=1)
        positions = (index - starts) % shape.max_position_embeddings
        windows = index - positions
        bias = jnp.where(windows[:, None, :, None] == windows[:, None, None], bias, MASKED)
        x = jnp.take(self.word, ids, axis=0) + self.position[positions] + self.token_type[0] + added
        x = nn.LayerNorm(shape.layer_norm_eps, name="norm")(x)
        x = nn.Dropout(self.dropout, deterministic=not training)(x)
        for number in range(shape.num_hidden_layers):
            x = _Layer(shape, self.dropout, name=f"layer_{number}")(x, bias, training)
        return x


class _Layer(nn.Module):
    shape: BertShape
    dropout: float

    @nn.compact
    def __call__(
        self,
        x: Float[Array, "batch time hidden"],
        bias: Float[Array, "batch #head time time"],
        training: bool,
    ) -> Float[Array, "batch time hidden"]:
        shape, (size, time, width) = self.shape, x.shape
        drop = nn.Dropout(self.dropout, deterministic=not training)
        x = x.reshape(size * time, width)  # XLA's CPU kernels are faster on matrices.
        q, k, v = (
            precision.Dense(width, name=name)(x).reshape(size, time, shape.num_attention_heads, -1)
            for name in ("query", "key", "value")
        )
        attended = attend(q, k, v, bias).reshape(x.shape)
        x += drop(precision.Dense(width, name="attended")(attended))
        x = nn.LayerNorm(shape.layer_norm_eps, name="attention_norm")(x)
        hidden = gelu(precision.Dense(shape.intermediate_size, name="expand")(x))
        x += drop(precision.Dense(width, name="contract")(hidden))
        return nn.LayerNorm(shape.layer_norm_eps, name="output_norm")(x).reshape(size, time, width)


def gelu(x: Float[Array, "..."]) -> Float[Array, "..."]:
    """Flax's goes by the slower erfc."""
    return x * (0.5 + 0.5 * jax.lax.erf(x / 2**0.5))


def load_bert(name: str, remedy: str = "") -> PretrainedBert:
    """Loads a folder, or else `NAME` or `NAME@REVISION` from Hugging Face."""
    expected = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}
    return load_pretrained(name, remedy, expected, BertShape, _convert)


def load_pretrained(
    name: str,
    remedy: str,
    expected: Mapping[str, object],
    sizes: type[BertShape],
    convert: Callable[[dict[str, np.ndarray], BertShape], dict[str, Any]],
) -> PretrainedBert:
    """`expected` are the values of `config.json` that the module takes for granted."""
    config_file, weights_file, tokenizer_file = fetch_model_files(name, remedy)
    config = files.read_object(config_file)
    for key, value in expected.items():
        if config.get(key, value) != value:
            raise FactlinkError(f'{name}: its {key} is "{config[key]}". Choose one with "{value}".')
    try:
        known = {field.name for field in dataclasses.fields(sizes)}
        shape = sizes(**{key: value for key, value in config.items() if key in known})
        params = convert(safetensors.numpy.load_file(weights_file), shape)
        tokenizer = Tokenizer.from_file(str(tokenizer_file))
    except Exception as error:  # Both readers raise the bare class.
        raise FactlinkError(f"{name}: not a whole BERT model ({error!r}). Get it again.") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return PretrainedBert(shape, params, tokenizer)


def fetch_model_files(name: str, remedy: str = "") -> list[Path]:
    return [fetch_model_file(name, file, remedy) for file in _FILES]


def fetch_model_file(name: str, file: str, remedy: str = "") -> Path:
    if Path(name).is_dir():
        if not (path := Path(name, file)).is_file():
            raise FactlinkError(f"{name}: has no {file}. It needs {', '.join(_FILES)}.")
        return path
    repository, _, revision = name.partition("@")
    remedy = remedy or f"If you meant a folder, there is none at {name}."
    return hub.fetch_file(repository, file, revision or None, remedy=remedy)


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
