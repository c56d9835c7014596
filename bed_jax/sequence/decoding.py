"""Greedy decoding, as one loop on the device."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bed_jax.batches import Sentences
from bed_jax.bi_encoder import pick
from bed_jax.sequence.model import Bed


class Decoded(NamedTuple):
    written: Int[Array, " batch"]
    """How many triples came before END."""
    triples: Int[Array, "batch triple 3"]
    """The head's candidate, the relation and the tail's candidate."""
    scores: Float[Array, "batch triple"]
    """p(head) p(relation | head) p(tail | head, relation), given the triples before."""


class _Loop(NamedTuple):
    number: Int[Array, ""]
    running: Bool[Array, " batch"]
    state: Float[Array, "batch width"]
    previous: Float[Array, "batch 1 width"]
    last_head: Int[Array, "batch 1"]
    decoded: Decoded


def decode_greedily(
    model: Bed,
    limit: int,
    params: Any,
    sentences: Sentences,
    h_e: Float[Array, "batch candidate entity"],
    identity: Int[Array, "batch candidate"],
) -> Decoded:
    """Writes up to `limit` triples a sentence. Candidates of one entity share an `identity`."""
    variables = {"params": params}
    memory: Any = model.apply(variables, sentences, h_e, method=Bed.encode)
    size = len(identity)
    same = identity[:, :, None] == identity[:, None, :]

    def write_triple(bed: Bed, loop: _Loop) -> _Loop:
        decoder = bed.decoder
        state, h_d = decoder.advance(loop.state, loop.previous, jnp.array([0]), memory)
        logits = decoder.entity_logits(h_d, loop.last_head, memory)
        p = jax.nn.softmax(jnp.concatenate([logits, decoder.end_logit(h_d)], axis=-1))[:, 0]
        head, p_head = _best_entity(p[:, :-1], same)
        running = loop.running & (p_head > p[:, -1])

        state, h_d = decoder.advance(state, pick(memory.h_e, head), jnp.array([1]), memory)
        p = jax.nn.softmax(decoder.relation_logits(h_d))
        relation, p_relation = p.argmax(axis=-1), p.max(axis=-1)[:, 0]

        written = decoder.relation_embedding(relation)
        state, h_d = decoder.advance(state, written, jnp.array([2]), memory)
        p = jax.nn.softmax(decoder.entity_logits(h_d, head, memory))[:, 0]
        tail, p_tail = _best_entity(p, same)

        count, triples, scores = loop.decoded
        decoded = Decoded(
            count + running,
            triples.at[:, loop.number].set(jnp.concatenate([head, relation, tail], axis=1)),
            scores.at[:, loop.number].set(p_head * p_relation * p_tail),
        )
        return _Loop(loop.number + 1, running, state, pick(memory.h_e, tail), head, decoded)

    def begin(bed: Bed) -> _Loop:
        return _Loop(
            number=jnp.array(0),
            running=sentences.present.any(axis=1),
            state=bed.decoder.initial_state(memory),
            previous=jnp.broadcast_to(bed.decoder.start, (size, 1, bed.config.width)),
            last_head=jnp.full((size, 1), -1),
            decoded=Decoded(
                jnp.zeros(size, int), jnp.zeros((size, limit, 3), int), jnp.zeros((size, limit))
            ),
        )

    def goes_on(loop: Any) -> Bool[Array, ""]:
        return (loop.number < limit) & loop.running.any()

    last: Any = jax.lax.while_loop(
        goes_on,
        lambda loop: model.apply(variables, loop, method=write_triple),
        model.apply(variables, method=begin),
    )
    return last.decoded


def _best_entity(
    p: Float[Array, "batch candidate"], same: Bool[Array, "batch candidate candidate"]
) -> tuple[Int[Array, "batch 1"], Float[Array, " batch"]]:
    """The likeliest mention of the likeliest entity, and that entity's probability."""
    by_entity = jnp.sum(same * p[:, None, :], axis=-1)
    of_best = jnp.take_along_axis(same, by_entity.argmax(axis=-1)[:, None, None], axis=1)[:, 0]
    return jnp.where(of_best, p, -1).argmax(axis=-1, keepdims=True), by_entity.max(axis=-1)
