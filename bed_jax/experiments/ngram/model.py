"""An encoder-decoder that writes ids, with one learnt embedding for each entity."""

import dataclasses

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bed_jax.decoder import NGramAttention
from bed_jax.encoders import TokenEmbedding, sequence_dropout
from factlink_core.nn.recurrent import GRU
from factlink_core.text.vocabulary import PAD
from factlink_core.training.config import TrainConfig, bounded

END = 0
"""The number of END among the entities."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class NGramConfig(TrainConfig):
    """The embeddings have the size of the original. The rest is as in `bed_wiki_small`."""

    epochs: int = bounded(70, 1)
    batch_size: int = bounded(128, 1)
    learning_rate: float = bounded(6e-3, 0)
    weight_decay: float = bounded(0.05, 0)
    vocabulary_size: int = bounded(64_000, 8)
    embedding_width: int = bounded(64, 1)
    width: int = bounded(192, 1)
    dropout: float = bounded(0.15, 0, 1)
    pretrained_embeddings: bool = False


class NGramModel(nn.Module):
    config: NGramConfig
    words: int
    entities: int
    relations: int

    def setup(self) -> None:
        width, narrow = self.config.width, self.config.embedding_width
        init = nn.initializers.normal(0.1)
        self.embedding = TokenEmbedding(self.words, narrow)
        self.entity_table = self.param("entity_table", init, (self.entities, narrow))
        self.relation_table = self.param("relation_table", init, (self.relations, narrow))
        self.word_norm, self.id_norm = nn.LayerNorm(), nn.LayerNorm()
        self.encoder, self.decoder = GRU(width), GRU(width)
        self.bridge, self.hidden, self.output = nn.Dense(width), nn.Dense(width), nn.Dense(narrow)
        self.attention = NGramAttention(3)

    @nn.compact
    def __call__(
        self,
        tokens: Int[Array, "batch time 2"],
        written: Int[Array, "batch triple 3"],
        training: bool = False,
    ) -> Float[Array, "batch 3*triple+1 embedding"]:
        """Each step's query, given that the steps before wrote these ids.

        Its dot products with the rows of `entity_table` or `relation_table` are the logits.
        """
        drop = sequence_dropout(self.config.dropout, training)
        mask: Bool[Array, "batch time"] = tokens[..., 0] != PAD
        h_s = drop(self.encoder(drop(self.word_norm(self.embedding(tokens))), mask))
        h_s *= mask[..., None]
        tables = self.entity_table, self.relation_table, self.entity_table
        ids = jnp.stack(
            [jnp.take(t, written[..., n], axis=0) for n, t in enumerate(tables)], axis=2
        )
        x = ids.reshape(len(tokens), 3 * written.shape[1], self.config.embedding_width)
        x = drop(self.id_norm(jnp.pad(x, ((0, 0), (1, 0), (0, 0)))))
        mean = h_s.sum(axis=1) / jnp.maximum(mask.sum(axis=1, keepdims=True), 1)
        states = self.decoder(x, jnp.ones(x.shape[:2], bool), jnp.tanh(self.bridge(mean)))
        context = self.attention(states, h_s, mask)
        hidden = self.hidden(jnp.concatenate([states, context, x], axis=-1))
        return self.output(jnp.concatenate([states + context, nn.relu(hidden)], axis=-1))
