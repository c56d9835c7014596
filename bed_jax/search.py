"""The decoder's search over head, relation, tail, head, ... END. A beam of 1 is greedy."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bed_jax.batches import Sentences
from bed_jax.encoders import pick
from bed_jax.model import Bed
from factlink_core.nn.batching import MASKED

HEAD, RELATION, TAIL = range(3)
UNLIKELY = 1e-3
"""The probability under which `likely_triples` follows a sequence no further."""

Read = Callable[[Any, int], tuple[Any, Float[Array, "batch choice"]]]
"""From a state and a role to the next state and each choice's probability. END is the last head."""
Write = Callable[[Any, int, Int[Array, " batch"]], Any]
"""Puts a choice into the state. Each array of a state has the batch as its first axis."""


class Decoded(NamedTuple):
    written: Int[Array, " batch"]
    """How many of the triples count."""
    triples: Int[Array, "batch triple 3"]
    scores: Float[Array, "batch triple"]
    """p(head) p(relation | head) p(tail | head, relation), given the triples before."""


class _Beam(NamedTuple):
    """Each array starts with the axes `beam` and `batch`. The likeliest sequence is first."""

    state: Any
    running: Bool[Array, "beam batch"]
    log_p: Float[Array, "beam batch"]
    decoded: Decoded


def beam_search(
    read: Read, write: Write, state: Any, running: Bool[Array, " batch"], width: int, limit: int
) -> Decoded:
    """The likeliest sequence found for each `running` row, of up to `limit` triples."""
    size = len(running)

    def extend(beam: _Beam, number: Int[Array, ""], role: int) -> _Beam:
        state, p = jax.vmap(lambda state: read(state, role))(beam.state)
        choices = p.shape[-1]
        # A finished sequence has one way on, at no cost.
        p = jnp.where(beam.running[..., None], p, jnp.arange(choices) == choices - 1)
        log_p = beam.log_p[..., None] + jnp.maximum(jnp.log(p), MASKED)
        best, index = jax.lax.top_k(log_p.swapaxes(0, 1).reshape(size, -1), width)
        parent, choice = jnp.divmod(index.T, choices)
        rows = jnp.arange(size)
        state, running, (written, triples, scores) = jax.tree.map(
            lambda array: array[parent, rows], (state, beam.running, beam.decoded)
        )
        if role == HEAD:
            running &= choice != choices - 1
            written += running
        decoded = Decoded(
            written,
            triples.at[:, :, number, role].set(choice),
            scores.at[:, :, number].multiply(p[parent, rows, choice]),
        )
        state = jax.vmap(lambda state, choice: write(state, role, choice))(state, choice)
        return _Beam(state, running, best.T, decoded)

    def write_triple(loop: tuple[Any, _Beam]) -> tuple[Any, _Beam]:
        number, beam = loop
        for role in (HEAD, RELATION, TAIL):
            beam = extend(beam, number, role)
        return number + 1, beam

    def goes_on(loop: tuple[Any, _Beam]) -> Bool[Array, ""]:
        """Probabilities only fall, so nothing overtakes a finished sequence that leads."""
        return (loop[0] < limit) & loop[1].running[0].any()

    empty = Decoded(jnp.zeros(size, int), jnp.zeros((size, limit, 3), int), jnp.ones((size, limit)))
    first = jax.tree.map(
        lambda array: jnp.broadcast_to(array, (width, *array.shape)),
        _Beam(state, running, jnp.zeros(size), empty),
    )
    first = first._replace(log_p=first.log_p.at[1:].set(MASKED))
    _, last = jax.lax.while_loop(goes_on, write_triple, (jnp.array(0), first))
    return Decoded(*(array[0] for array in last.decoded))


class _Prefixes(NamedTuple):
    """Sequences that have not ended. Each array starts with the axes `beam` and `batch`."""

    state: Any
    p: Float[Array, "beam batch"]
    triples: Int[Array, "beam batch triple 3"]


def likely_triples(
    read: Read, write: Write, state: Any, running: Bool[Array, " batch"], width: int, limit: int
) -> Decoded:
    """The last triples of the `width` likeliest sequences of each length, with no END or repeat.

    A score is that of the whole sequence, so a fact's scores add up to the probability that it is
    written at all, or less. END may be the likeliest answer, and yet hide no fact.
    """
    size, rows = len(running), jnp.arange(len(running))

    def extend(beam: _Prefixes, number: Int[Array, ""], role: int) -> _Prefixes:
        state, p = jax.vmap(read, (0, None))(beam.state, role)
        ways = beam.p[..., None] * (p[..., :-1] if role == HEAD else p)
        best, index = jax.lax.top_k(ways.swapaxes(0, 1).reshape(size, -1), width)
        parent, choice = jnp.divmod(index.T, ways.shape[-1])
        state, triples = jax.tree.map(lambda array: array[parent, rows], (state, beam.triples))
        state = jax.vmap(write, (0, None, 0))(state, role, choice)
        return _Prefixes(state, best.T, triples.at[:, :, number, role].set(choice))

    def write_triple(loop: tuple[Any, _Prefixes, Decoded]) -> tuple[Any, _Prefixes, Decoded]:
        number, beam, found = loop
        for role in (HEAD, RELATION, TAIL):
            beam = extend(beam, number, role)
        last = beam.triples[:, :, number]
        is_new = (beam.triples == last[:, :, None]).all(axis=-1).sum(axis=-1) == 1
        is_kept = is_new & (beam.p >= UNLIKELY)
        places = rows, jnp.where(is_kept, found.written + is_kept.cumsum(axis=0) - 1, width * limit)
        found = Decoded(
            found.written + is_kept.sum(axis=0),
            found.triples.at[places].set(last, mode="drop"),
            found.scores.at[places].set(beam.p, mode="drop"),
        )
        return number + 1, beam._replace(p=beam.p * is_kept), found

    first = jax.tree.map(
        lambda array: jnp.broadcast_to(array, (width, *array.shape)),
        _Prefixes(state, running.astype(float), jnp.full((size, limit, 3), -1)),
    )
    first, shape = first._replace(p=first.p.at[1:].set(0)), (size, width * limit)
    empty = Decoded(jnp.zeros(size, int), jnp.zeros((*shape, 3), int), jnp.zeros(shape))
    return jax.lax.while_loop(
        lambda loop: (loop[0] < limit) & loop[1].p.any(), write_triple, (jnp.array(0), first, empty)
    )[2]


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
    search = likely_triples if model.config.marginals else beam_search
    return search(read, write, first, sentences.present.any(axis=1), model.config.beam, limit)


def _by_entity(
    p: Float[Array, "batch candidate"], same: Bool[Array, "batch candidate candidate"]
) -> Float[Array, "batch candidate"]:
    """Each entity's whole probability, at its likeliest mention."""
    own = same * p[:, None, :]
    return jnp.where(own.argmax(axis=-1) == jnp.arange(p.shape[1]), own.sum(axis=-1), 0)
