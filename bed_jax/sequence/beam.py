"""Beam search over head, relation, tail, head, ... END, as one loop. A beam of 1 is greedy."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from factlink_core.nn.batching import MASKED

HEAD, RELATION, TAIL = range(3)

Read = Callable[[Any, int], tuple[Any, Float[Array, "batch choice"]]]
"""From a state and a role to the next state and each choice's probability. END is the last head."""
Write = Callable[[Any, int, Int[Array, " batch"]], Any]
"""Puts a choice into the state. Each array of a state has the batch as its first axis."""


class Decoded(NamedTuple):
    written: Int[Array, " batch"]
    """How many triples came before END."""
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
