"""BED: the two encoders and the decoder, put together."""

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bed_jax.batches import PackedEntities, Sentences
from bed_jax.candidates import LOG_ODDS
from bed_jax.config import BedConfig
from bed_jax.decoder import Decoder, Memory
from bed_jax.encoders import (
    EntityEncoder,
    MentionHints,
    MentionTie,
    SentenceEncoder,
    TokenEmbedding,
    sequence_dropout,
)
from factlink_core.vocabulary import PAD


class Logits(NamedTuple):
    heads: Float[Array, "batch triple+1 candidate+1"]
    """The last candidate is END."""
    relations: Float[Array, "batch triple relation"]
    tails: Float[Array, "batch triple candidate"]


class Bed(nn.Module):
    config: BedConfig
    vocabulary_size: int
    relations: int

    def setup(self) -> None:
        config = self.config
        self.embedding = TokenEmbedding(self.vocabulary_size, config.embedding_width)
        self.entity_encoder = EntityEncoder(config.entity_width)
        self.entity_norm = nn.LayerNorm()
        self.sentence_encoder = SentenceEncoder(config)
        self.decoder = Decoder(config, self.relations)
        if config.tie_mentions:
            self.hints = MentionHints(config.embedding_width)
            self.tie = MentionTie(config.width)
        elif config.entity_width != config.width:
            self.widen = nn.Dense(config.width)

    def __call__(
        self,
        sentences: Sentences,
        packed: PackedEntities,
        chosen: Int[Array, "batch triple 2"],
        relations: Int[Array, "batch triple"],
        training: bool = False,
    ) -> Logits:
        """Each step's logits, given that the steps before wrote these candidates and relations."""
        entities = self.encode_entities(packed, sentences.entity.size)
        memory = self.encode(sentences, entities[sentences.entity], training)
        decoder, (size, triples) = self.decoder, relations.shape
        heads, tails = (pick(memory.h_e, chosen[..., side]) for side in range(2))
        written = jnp.stack([heads, decoder.relation_embedding(relations), tails], axis=2)
        start = jnp.broadcast_to(decoder.start, (size, 1, self.config.width))
        previous = jnp.concatenate([start, written.reshape(size, 3 * triples, -1)], axis=1)
        roles = jnp.arange(3 * triples + 1) % 3
        _, h_d = decoder.advance(decoder.initial_state(memory), previous, roles, memory)

        last_head = jnp.pad(chosen[..., 0], ((0, 0), (1, 0)), constant_values=-1)
        head_logits = decoder.entity_logits(h_d[:, ::3], last_head, memory)
        return Logits(
            heads=jnp.concatenate([head_logits, decoder.end_logit(h_d[:, ::3])], axis=-1),
            relations=decoder.relation_logits(h_d[:, 1::3]),
            tails=decoder.entity_logits(h_d[:, 2::3], chosen[..., 0], memory),
        )

    def encode_entities(self, packed: PackedEntities, count: int) -> Float[Array, "count entity"]:
        """One vector for each packed entity. It depends on no sentence."""
        x = self.embedding(packed.tokens) * 3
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
        x = self.embedding(sentences.tokens)
        if self.config.tie_mentions:
            x += self.hints(h_e, sentences)
        h_s = self.sentence_encoder(x, mask, training)
        h_s = sequence_dropout(self.config.dropout, training)(h_s)
        if self.config.tie_mentions:
            h_e = self.tie(h_e, h_s, sentences)
        elif self.config.entity_width != self.config.width:
            h_e = self.widen(h_e)
        log_odds = sentences.evidence[..., LOG_ODDS]
        return Memory(h_s, mask, h_e, sentences.present, sentences.mentions, log_odds)


def pick(
    h_e: Float[Array, "batch candidate width"], chosen: Int[Array, "batch step"]
) -> Float[Array, "batch step width"]:
    return nn.one_hot(chosen, h_e.shape[1]) @ h_e
