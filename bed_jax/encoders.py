"""The two encoders of section 3.2: a sentence and its candidates as vectors."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from bed_jax.batches import PackedEntities, Sentences
from bed_jax.candidates.finder import LOG_ODDS
from bed_jax.config import BedConfig
from factlink_core.nn.bert import Bert, BertShape
from factlink_core.nn.recurrent import GRU, BiGRU
from factlink_core.text.vocabulary import CASES, PAD

_EDGES = (1, 2, 3, 4, 6, 9, 14, 22, 36)
BUCKETS, OVERLAPPING = 2 * len(_EDGES) + 1, len(_EDGES)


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


class Memory(NamedTuple):
    """All that a decision reads."""

    h_s: Float[Array, "batch time width"]
    mask: Bool[Array, "batch time"]
    h_e: Float[Array, "batch candidate width"]
    present: Bool[Array, "batch candidate"]
    mentions: Int[Array, "batch candidate 2"]
    log_odds: Float[Array, "batch candidate"]


class Pretrained(NamedTuple):
    """A BERT that reads the sentence, and the ids of its [CLS] and [SEP]."""

    shape: BertShape
    first: int
    last: int


class BiEncoder(nn.Module):
    config: BedConfig
    vocabulary_size: int
    relations: int
    bert: Pretrained | None = None

    def setup(self) -> None:
        config = self.config
        self.entity_encoder = EntityEncoder(config.entity_width)
        self.entity_norm = nn.LayerNorm()
        if self.bert:
            self.pretrained = Bert(self.bert.shape, config.dropout)
            self.narrow_words = nn.Dense(config.embedding_width, use_bias=False)
            self.cases = nn.Embed(CASES, config.embedding_width)
            self.steer = nn.Dense(self.bert.shape.hidden_size, kernel_init=nn.initializers.zeros)
            self.narrow_states = nn.Dense(config.width)
        else:
            self.embedding = TokenEmbedding(self.vocabulary_size, config.embedding_width)
            self.sentence_encoder = SentenceEncoder(config)
        if config.tie_mentions:
            self.hints = MentionHints(config.embedding_width)
            self.tie = MentionTie(config.width)
        elif config.entity_width != config.width:
            self.widen = nn.Dense(config.width)

    def embed(self, tokens: Int[Array, "... 2"]) -> Float[Array, "... embedding"]:
        if not self.bert:
            return self.embedding(tokens)
        words = jnp.take(jax.lax.stop_gradient(self.pretrained.word), tokens[..., 0], axis=0)
        return 2 * self.narrow_words(words) + self.cases(tokens[..., 1])

    def encode_entities(self, packed: PackedEntities, count: int) -> Float[Array, "count entity"]:
        """One vector for each packed entity. It depends on no sentence."""
        x = self.embed(packed.tokens) * 3
        return self.entity_norm(self.entity_encoder(x, packed, count))

    @nn.compact
    def encode(
        self,
        sentences: Sentences,
        h_e: Float[Array, "batch candidate entity"],
        training: bool = False,
    ) -> Memory:
        mask: Bool[Array, "batch time"] = sentences.tokens[..., 0] != PAD
        h_e = sequence_dropout(self.config.dropout, training)(h_e)
        x = self.embed(sentences.tokens)
        if self.config.tie_mentions:
            x += self.hints(h_e, sentences)
        if self.bert:
            h_s = self._read_with_bert(self.bert, sentences.tokens[..., 0], x, mask, training)
        else:
            h_s = self.sentence_encoder(x, mask, training)
        h_s = sequence_dropout(self.config.dropout, training)(h_s)
        if self.config.tie_mentions:
            h_e = self.tie(h_e, h_s, sentences)
        elif self.config.entity_width != self.config.width:
            h_e = self.widen(h_e)
        log_odds = sentences.evidence[..., LOG_ODDS]
        return Memory(h_s, mask, h_e, sentences.present, sentences.mentions, log_odds)

    def _read_with_bert(
        self,
        bert: Pretrained,
        ids: Int[Array, "batch time"],
        x: Float[Array, "batch time embedding"],
        mask: Bool[Array, "batch time"],
        training: bool,
    ) -> Float[Array, "batch time width"]:
        """Letter case and the hints join BERT's embeddings, on the small scale of those."""
        ids = jnp.pad(ids, ((0, 0), (1, 1))).at[:, 0].set(bert.first)
        ids = ids.at[jnp.arange(len(ids)), mask.sum(axis=1) + 1].set(bert.last)
        added = jnp.pad(0.03 * self.steer(x) * mask[..., None], ((0, 0), (1, 1), (0, 0)))
        states = self.pretrained(ids, ids != PAD, training, added)[:, 1:-1]
        return self.narrow_states(states) * mask[..., None]


def pick(
    h_e: Float[Array, "batch candidate width"], chosen: Int[Array, "batch step"]
) -> Float[Array, "batch step width"]:
    return nn.one_hot(chosen, h_e.shape[1]) @ h_e


def gap_buckets(
    own: Int[Array, "batch own 2"], others: Int[Array, "batch other 2"]
) -> Int[Array, "batch own other"]:
    """How far before or after each of `own` the others lie."""
    after = others[:, None, :, 0] - own[..., 1:] + 1
    before = own[..., :1] - others[:, None, :, 1] + 1
    edges = jnp.array(_EDGES)
    return OVERLAPPING + (after[..., None] >= edges).sum(-1) - (before[..., None] >= edges).sum(-1)
