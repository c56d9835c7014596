"""BED: the two encoders and the decoder, put together."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from bed_jax.batches import PackedEntities, Sentences
from bed_jax.decoder import Decoder
from bed_jax.encoders import BiEncoder, pick


class Logits(NamedTuple):
    heads: Float[Array, "batch triple+1 candidate+1"]
    """The last candidate is END."""
    relations: Float[Array, "batch triple relation"]
    tails: Float[Array, "batch triple candidate"]


class Bed(BiEncoder):
    def setup(self) -> None:
        super().setup()
        self.decoder = Decoder(self.config, self.relations)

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
