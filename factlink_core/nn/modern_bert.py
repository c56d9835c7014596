"""ModernBERT (Warner et al. 2024), with the weights and `config.json` as they are published."""

import dataclasses
import functools
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from tokenizers import AddedToken, Regex, Tokenizer, normalizers, pre_tokenizers, processors

from factlink_core.nn import precision
from factlink_core.nn.attention import attend
from factlink_core.nn.batching import MASKED
from factlink_core.nn.bert import BertShape, PretrainedBert, gelu, load_pretrained

MODEL_TYPE = "modernbert"
_LAYER_NAMES = {
    "attention_norm": "attn_norm",
    "projections": "attn.Wqkv",
    "attended": "attn.Wo",
    "expand_norm": "mlp_norm",
    "expand": "mlp.Wi",
    "contract": "mlp.Wo",
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class ModernBertShape(BertShape):
    global_attn_every_n_layers: int
    local_attention: int
    global_rope_theta: float
    local_rope_theta: float
    norm_eps: float


class ModernBert(nn.Module):
    """The last layer's states."""

    shape: ModernBertShape

    def setup(self) -> None:
        size = self.shape.vocab_size, self.shape.hidden_size
        self.word = self.param("word", nn.initializers.normal(0.02), size)

    @nn.compact
    def __call__(
        self, ids: Int[Array, "batch time"], texts: Int[Array, "batch time"]
    ) -> Float[Array, "batch time hidden"]:
        """`texts` has one value along each text of a row. Each is read on its own."""
        shape, index = self.shape, jnp.arange(ids.shape[1])
        norm = functools.partial(nn.LayerNorm, shape.norm_eps, use_bias=False)
        whole = texts[:, None, :, None] == texts[:, None, None]
        near = whole & (jnp.abs(index[:, None] - index) <= shape.local_attention // 2)
        x = norm(name="norm")(jnp.take(self.word, ids.reshape(-1), axis=0))
        for number in range(shape.num_hidden_layers):
            is_global = number % shape.global_attn_every_n_layers == 0
            theta = shape.global_rope_theta if is_global else shape.local_rope_theta
            layer = _Layer(shape, theta, number == 0, name=f"layer_{number}")
            x = layer(x, jnp.where(whole if is_global else near, 0.0, MASKED))
        return norm(name="final_norm")(x).reshape(*ids.shape, -1)


class _Layer(nn.Module):
    shape: ModernBertShape
    theta: float
    is_first: bool

    @nn.compact
    def __call__(
        self, x: Float[Array, "token hidden"], bias: Float[Array, "batch 1 time time"]
    ) -> Float[Array, "token hidden"]:
        shape, width = self.shape, self.shape.hidden_size
        norm = functools.partial(nn.LayerNorm, shape.norm_eps, use_bias=False)
        dense = functools.partial(precision.Dense, use_bias=False)
        normed = x if self.is_first else norm(name="attention_norm")(x)
        q, k, v = (
            part.reshape(len(bias), bias.shape[-1], shape.num_attention_heads, -1)
            for part in jnp.split(dense(3 * width, name="projections")(normed), 3, axis=-1)
        )
        attended = attend(self._rotated(q), self._rotated(k), v, bias)
        x += dense(width, name="attended")(attended.reshape(x.shape))
        both = dense(2 * shape.intermediate_size, name="expand")(norm(name="expand_norm")(x))
        hidden, gate = jnp.split(both, 2, axis=-1)
        return x + dense(width, name="contract")(gelu(hidden) * gate)

    def _rotated(self, x: Float[Array, "b time head size"]) -> Float[Array, "b time head size"]:
        """Rotary positions. Only their differences count, so a text may start anywhere."""
        size = x.shape[-1]
        angles = np.arange(x.shape[1])[:, None, None] * self.theta ** -(
            np.arange(0, size, 2) / size
        )
        cos, sin, (a, b) = np.cos(angles), np.sin(angles), jnp.split(x, 2, axis=-1)
        return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], axis=-1)


def load_modern_bert(name: str, remedy: str = "") -> PretrainedBert:
    """Loads a folder, or else `NAME` or `NAME@REVISION` from Hugging Face."""
    expected: dict[str, object] = {"model_type": MODEL_TYPE, "hidden_activation": "gelu"}
    expected |= dict.fromkeys(("attention_bias", "mlp_bias", "norm_bias"), False)
    loaded = load_pretrained(name, remedy, expected, ModernBertShape, _convert)
    _split_as_bert(loaded.tokenizer)
    return loaded


def _split_as_bert(tokenizer: Tokenizer) -> None:
    """No token then is a run of spaces or of punctuation, so a span can end at any word."""
    added = tokenizer.get_added_tokens_decoder().values()
    tokenizer.add_special_tokens([AddedToken(token.content, normalized=False) for token in added])
    tokenizer.encode_special_tokens = True
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.NFC(),
            normalizers.Replace(Regex(r"\p{Cf}"), ""),
            normalizers.Replace(Regex(r"\s+"), " "),
            normalizers.Strip(),
            normalizers.Prepend(" "),
        ]
    )
    words = pre_tokenizers.Split(Regex(r" ?[\p{L}\p{M}\p{N}]+|'s\b| ?\S"), "isolated")
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, as_bytes])
    tokenizer.post_processor = processors.ByteLevel(add_prefix_space=True, trim_offsets=True)


def _convert(tensors: dict[str, np.ndarray], shape: BertShape) -> dict[str, Any]:
    plain = {key.removeprefix("model."): value for key, value in tensors.items()}

    def module(prefix: str) -> dict[str, np.ndarray]:
        kind = "scale" if prefix.endswith("norm") else "kernel"
        return {kind: plain[f"{prefix}.weight"].astype(np.float32, copy=False).T}

    params: dict[str, Any] = {"word": module("embeddings.tok_embeddings")["kernel"].T}
    params |= {"norm": module("embeddings.norm"), "final_norm": module("final_norm")}
    for number in range(shape.num_hidden_layers):
        params[f"layer_{number}"] = {
            ours: module(f"layers.{number}.{theirs}")
            for ours, theirs in _LAYER_NAMES.items()
            if number or ours != "attention_norm"
        }
    return params
