"""Pretrained words and entities in one space: skip-gram with anchors, and then TransE."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from factlink_core.corpus.documents import Document
from factlink_core.kb.entries import Entry
from factlink_core.text.passages import fold, split_words
from factlink_core.text.vectors import Vectors, train_skipgram

_EPOCHS, _BATCH, _MARGIN = 30, 1024, 1.0


def anchor(entity: str) -> str:
    """The entity as a token, which no word of a text can be."""
    return f"[{entity}]"


def skipgram(
    documents: Sequence[Document], entities: Sequence[Entry], width: int, seed: int
) -> Vectors:
    """Over each text, the same with anchors for its names, and each name around its anchor."""
    lines = [line for document in documents for line in _lines(document)]
    lines += 2 * [[*_words(e.name), anchor(e.id), *_words(e.name)] for e in entities]
    return train_skipgram(lines, width, seed)


def distance(tables: Any, facts: Int[Any, "fact 3"]) -> Float[Array, " fact"]:
    """|h + r - t|, with h and t of unit length."""
    head, tail = (_unit(tables["entities"][facts[:, side]]) for side in (0, 2))
    return jnp.sqrt(jnp.sum((head + tables["relations"][facts[:, 1]] - tail) ** 2, axis=-1) + 1e-9)


def train_transe(
    entities: Float[np.ndarray, "entity width"],
    relations: int,
    facts: Int[np.ndarray, "fact 3"],
    seed: int,
) -> dict[str, np.ndarray]:
    """Bordes et al. (2013), from these vectors. A false fact takes one end from another fact."""
    tables = {"entities": _unit(entities), "relations": jnp.zeros((relations, entities.shape[1]))}
    optimiser, rng = optax.adam(5e-3), np.random.default_rng(seed)
    state = optimiser.init(tables)

    def loss(tables: Any, true: Array, false: Array) -> Array:
        return jax.nn.relu(_MARGIN + distance(tables, true) - distance(tables, false)).mean()

    @functools.partial(jax.jit, donate_argnums=(0, 1))
    def step(tables: Any, state: Any, true: Array, false: Array) -> tuple[Any, Any]:
        updates, state = optimiser.update(jax.grad(loss)(tables, true, false), state)
        return optax.apply_updates(tables, updates), state

    rows = np.arange(_BATCH)
    for _ in range(_EPOCHS * (len(facts) // _BATCH + 1)):
        true, others = rng.choice(facts, (2, _BATCH))
        false, side = true.copy(), rng.choice([0, 2], _BATCH)
        false[rows, side] = others[rows, side]
        tables, state = step(tables, state, true, false)
    return jax.device_get(tables | {"entities": _unit(tables["entities"])})


def _unit(x: Any) -> Array:
    return x * jax.lax.rsqrt(jnp.sum(x * x, axis=-1, keepdims=True) + 1e-9)


def _words(text: str) -> list[str]:
    return [fold(word) for word in split_words(text)]


def _lines(document: Document) -> Iterator[list[str]]:
    yield _words(document.text)
    anchored, done = [], 0
    for (start, end), entity in sorted({(span, e) for e, span in document.ends if span}):
        anchored += [*_words(document.text[done:start]), anchor(entity)]
        done = max(done, end)
    yield anchored + _words(document.text[done:])
