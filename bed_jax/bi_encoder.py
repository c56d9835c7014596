"""The part that every way of deciding shares: a sentence and its candidates as vectors."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bed_jax.batches import PackedEntities, Sentences
from bed_jax.candidates import LOG_ODDS
from bed_jax.config import BedConfig
from bed_jax.encoders import (
    EntityEncoder,
    MentionHints,
    MentionTie,
    SentenceEncoder,
    TokenEmbedding,
    sequence_dropout,
)
from factlink_core.nn.bert import Bert, BertShape
from factlink_core.text.vocabulary import CASES, PAD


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
