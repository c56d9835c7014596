"""Running the decoder a step at a time, under the search."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bed_jax.batches import Sentences
from bed_jax.bi_encoder import pick
from bed_jax.sequence.beam import HEAD, RELATION, Decoded, beam_search
from bed_jax.sequence.model import Bed


class _State(NamedTuple):
    h: Float[Array, "batch width"]
    previous: Float[Array, "batch 1 width"]
    last_head: Int[Array, "batch 1"]


def decode(
    model: Bed,
    limit: int,
    params: Any,
    sentences: Sentences,
    h_e: Float[Array, "batch candidate entity"],
    identity: Int[Array, "batch candidate"],
) -> Decoded:
    """Writes up to `limit` triples a sentence. Candidates of one entity share an `identity`."""

    def decoder() -> Any:
        """Bound anew, since a Flax module may not be carried into a JAX loop."""
        return model.bind({"params": params}).decoder

    memory = model.bind({"params": params}).encode(sentences, h_e)
    size, same = len(identity), identity[:, :, None] == identity[:, None, :]

    def read(state: _State, role: int) -> tuple[_State, Float[Array, "batch choice"]]:
        h, h_d = decoder().advance(state.h, state.previous, jnp.array([role]), memory)
        if role == RELATION:
            return state._replace(h=h), jax.nn.softmax(decoder().relation_logits(h_d))[:, 0]
        logits = decoder().entity_logits(h_d, state.last_head, memory)
        if role == HEAD:
            logits = jnp.concatenate([logits, decoder().end_logit(h_d)], axis=-1)
        p, end = jnp.split(jax.nn.softmax(logits)[:, 0], [same.shape[1]], axis=-1)
        return state._replace(h=h), jnp.concatenate([_by_entity(p, same), end], axis=-1)

    def write(state: _State, role: int, choice: Int[Array, " batch"]) -> _State:
        chosen = choice[:, None]
        if role == RELATION:
            return state._replace(previous=decoder().relation_embedding(chosen))
        last_head = chosen if role == HEAD else state.last_head
        return _State(state.h, pick(memory.h_e, chosen), last_head)

    start = jnp.broadcast_to(decoder().start, (size, 1, model.config.width))
    first = _State(decoder().initial_state(memory), start, jnp.full((size, 1), -1, int))
    return beam_search(read, write, first, sentences.present.any(axis=1), model.config.beam, limit)


def _by_entity(
    p: Float[Array, "batch candidate"], same: Bool[Array, "batch candidate candidate"]
) -> Float[Array, "batch candidate"]:
    """Each entity's whole probability, at its likeliest mention."""
    own = same * p[:, None, :]
    return jnp.where(own.argmax(axis=-1) == jnp.arange(p.shape[1]), own.sum(axis=-1), 0)
