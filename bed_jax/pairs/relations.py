"""Relations as the arrays that the pair scorer reads."""

from collections.abc import Sequence

import numpy as np

from bed_jax.batches import EntityText
from bed_jax.pairs.model import Relations
from factlink_core.kb.entries import Entry
from factlink_core.text.vocabulary import Vocabulary

_NAME_TOKENS = 6
_ALIAS, _NO_DESCRIPTION, _NO_OFFSET = 0.3, 0.4, 0.2
"""How often training shows a relation so. This is what teaches the model to read a new one."""


def pad_relations(
    relations: Sequence[Entry], trained: Sequence[str], vocabulary: Vocabulary, first_text: int = 0
) -> tuple[Relations, list[EntityText]]:
    """The arrays, and the texts to pack from number `first_text` on."""
    names = np.zeros((len(relations), _NAME_TOKENS, 2), np.int32)
    learnt = np.zeros((len(relations), len(trained)), np.float32)
    columns = {id_: column for column, id_ in enumerate(trained)}
    for row, relation in enumerate(relations):
        tokens = vocabulary.encode_text(relation.name)[:_NAME_TOKENS]
        names[row, : len(tokens)] = np.reshape(tokens, (-1, 2))
        if relation.id in columns:
            learnt[row, columns[relation.id]] = 1
    numbers = np.arange(first_text, first_text + len(relations), dtype=np.int32)
    return Relations(numbers, names, learnt), [(r.name, r.description) for r in relations]


def disguise(relations: Sequence[Entry], rng: np.random.Generator) -> list[Entry]:
    """The relations under other names, with no description, or as if they were new, at random."""
    return [
        Entry(
            "" if offset < _NO_OFFSET else r.id,
            r.aliases[int(which * len(r.aliases))] if r.aliases and alias < _ALIAS else r.name,
            "" if description < _NO_DESCRIPTION else r.description,
        )
        for r, (offset, alias, which, description) in zip(
            relations, rng.random((len(relations), 4)).tolist(), strict=True
        )
    ]
