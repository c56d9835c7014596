"""The two encoders of section 3.2, and the tie between a candidate and its mention."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from bed_jax.batches import PackedEntities, Sentences
from bed_jax.candidates import LOG_ODDS
from bed_jax.config import BedConfig
from factlink_core.nn.recurrent import GRU, BiGRU
from factlink_core.text.vocabulary import CASES


def sequence_dropout(rate: float, training: bool) -> nn.Dropout:
    """One mask for all positions of a row, which is also far cheaper to draw."""
    return nn.Dropout(rate, broadcast_dims=(1,), deterministic=not training)


class TokenEmbedding(nn.Module):
    """Shared by both encoders."""

    size: int
    width: int

    @nn.compact
    def __call__(self, tokens: Int[Array, "... 2"]) -> Float[Array, "... width"]:
        init = nn.initializers.normal(0.1)
        ids = nn.Embed(self.size, self.width, embedding_init=init, name="ids")
        cases = self.param("cases", init, (CASES, self.width))
        return ids(tokens[..., 0]) + nn.one_hot(tokens[..., 1], CASES) @ cases


class EntityEncoder(nn.Module):
    """Equations 1 and 2: h_e = MeanPooling(GRU(name [SEP] description))."""

    width: int

    @nn.compact
    def __call__(
        self, x: Float[Array, "row time embedding"], packed: PackedEntities, count: int
    ) -> Float[Array, "count width"]:
        entity = packed.entity
        continues = jnp.pad(entity[:, 1:] == entity[:, :-1], ((0, 0), (1, 0)))
        states = GRU(self.width, name="gru")(x, continues).reshape(-1, self.width)
        total = jax.ops.segment_sum(states, entity.ravel(), count)
        length = jax.ops.segment_sum(jnp.ones(entity.size), entity.ravel(), count)
        return total / jnp.maximum(length, 1)[:, None]


class SentenceEncoder(nn.Module):
    """Section 3.2.2. Layers after the first are residual."""

    config: BedConfig

    @nn.compact
    def __call__(
        self,
        x: Float[Array, "batch time embedding"],
        mask: Bool[Array, "batch time"],
        training: bool,
    ) -> Float[Array, "batch time width"]:
        layer = BiGRU if self.config.bidirectional else GRU
        for depth in range(self.config.sentence_layers):
            inputs = nn.LayerNorm(name=f"norm_{depth}")(x)
            inputs = sequence_dropout(self.config.dropout, training)(inputs)
            states = layer(self.config.width, name=f"layer_{depth}")(inputs, mask)
            x = x + states if depth else states
        return x * mask[..., None]


def mention_mask(sentences: Sentences) -> Bool[Any, "batch candidate time"]:
    time = np.arange(sentences.tokens.shape[1])
    return (sentences.mentions[..., :1] <= time) & (time < sentences.mentions[..., 1:])


class MentionHints(nn.Module):
    """Tells each token which candidates name it, weighted by the ranker's odds."""

    width: int

    @nn.compact
    def __call__(
        self, h_e: Float[Array, "batch candidate entity"], sentences: Sentences
    ) -> Float[Array, "batch time width"]:
        hints = nn.Dense(self.width, name="entity")(h_e)
        hints += 0.3 * nn.Dense(self.width, name="evidence")(sentences.evidence)
        weights = mention_mask(sentences) * nn.sigmoid(sentences.evidence[..., LOG_ODDS, None])
        weights /= weights.sum(axis=1, keepdims=True) + 0.1
        return 0.3 * jnp.einsum("bkt,bkd->btd", weights, hints)


class MentionTie(nn.Module):
    """A candidate as its entity, the sentence's states at its mention, and how the two match."""

    width: int

    @nn.compact
    def __call__(
        self,
        h_e: Float[Array, "batch candidate entity"],
        h_s: Float[Array, "batch time width"],
        sentences: Sentences,
    ) -> Float[Array, "batch candidate width"]:
        edges = nn.one_hot(sentences.mentions - jnp.array([0, 1]), h_s.shape[1])
        first, last = (edges[:, :, side] @ h_s for side in range(2))
        mention = nn.Dense(self.width, name="mention")(jnp.concatenate([first, last], axis=-1))
        entity = nn.Dense(self.width, name="entity")(h_e)
        x = mention + entity + nn.Dense(self.width, name="evidence")(sentences.evidence)
        hidden = nn.Dense(self.width, name="mix")(x + mention * entity)
        return nn.LayerNorm(name="norm")(x + nn.Dense(self.width, name="out")(nn.relu(hidden)))
