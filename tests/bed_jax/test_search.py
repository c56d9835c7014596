import functools
import itertools
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from bed_jax.search import UNLIKELY, beam_search, likely_triples

END, ROWS, STATES = 2, 12, 97
TABLE = np.random.default_rng(0).dirichlet([2, 2, 2], (3, STATES)).astype(np.float32)
TABLE[0, :, END] *= 0.1
TABLE /= TABLE.sum(axis=-1, keepdims=True)


def following(state, choice):
    return (5 * state + choice + 1) % STATES


@functools.cache
def search(width, method=beam_search):
    def run():
        def read(state, role):
            return state, jnp.asarray(TABLE)[role, state]

        def write(state, _, choice):
            return following(state, choice)

        return method(read, write, jnp.arange(ROWS), jnp.arange(ROWS) > 0, width, 2)

    decoded = jax.device_get(jax.jit(run)())
    return [(t[:n].ravel().tolist(), s[:n]) for n, t, s in zip(*decoded, strict=True)]


def steps(state, choices):
    for number, choice in enumerate(choices):
        yield TABLE[number % 3, state, choice]
        state = following(state, choice)


def test_a_beam_of_one_is_greedy():
    for row in range(1, ROWS):
        state, expected = row, []
        while len(expected) < 6:
            choice = TABLE[len(expected) % 3, state].argmax()
            if choice == END and len(expected) % 3 == 0:
                break
            expected.append(choice)
            state = following(state, choice)
        assert search(1)[row][0] == expected


def test_a_beam_that_holds_every_sequence_finds_the_likeliest():
    triples = list(itertools.product(range(2), range(3), range(3)))
    sequences = [
        [END],
        *([*t, END] for t in triples),
        *([*a, *b] for a in triples for b in triples),
    ]
    for row in range(1, ROWS):
        best = max(sequences, key=lambda choices: math.prod(steps(row, choices)))
        best = best[: len(best) // 3 * 3]
        found, scores = search(400)[row]
        assert found == best
        assert scores == pytest.approx(np.reshape(list(steps(row, best)), (-1, 3)).prod(axis=1))
    assert [choices for choices, _ in search(400)] != [choices for choices, _ in search(1)]


def test_the_likely_triples_are_the_ends_of_all_likely_sequences():
    triples = list(itertools.product(range(2), range(3), range(3)))
    sequences = [*triples, *(a + b for a, b in itertools.permutations(triples, 2))]
    for row in range(1, ROWS):
        every = [(choices[-3:], math.prod(steps(row, choices))) for choices in sequences]
        expected = sorted(pair for pair in every if pair[1] >= UNLIKELY)
        choices, scores = search(400, likely_triples)[row]
        found = sorted(zip(map(tuple, np.reshape(choices, (-1, 3)).tolist()), scores, strict=True))
        assert [triple for triple, _ in found] == [triple for triple, _ in expected]
        assert [p for _, p in found] == pytest.approx([p for _, p in expected])


def test_a_row_that_is_not_running_gets_nothing():
    assert search(1)[0][0] == search(400)[0][0] == search(400, likely_triples)[0][0] == []
