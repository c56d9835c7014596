"""What varies each time an example is trained on: its candidates, and their descriptions."""

import dataclasses
import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from jaxtyping import Float, Int

from bed_jax.batches import Sentence
from bed_jax.candidates.finder import DESCRIPTION_OVERLAP, Candidates
from factlink_core.kb.entries import Entry

WRONG, HEAD, TAIL = range(3)


def sample_candidates(
    pool: list[int], wanted: Collection[int], size: int, rng: np.random.Generator
) -> tuple[list[int], Float[np.ndarray, " candidate"]]:
    """The wanted ones, the best two thirds of `size` if they leave room, and a sample of the rest.

    No more than `size` may be wanted. The second value is each candidate's log weight in the
    sampled softmax.
    """
    if len(pool) <= size:
        return pool, np.zeros(len(pool), np.float32)
    best = min(2 * size // 3, size - len(wanted))
    sure = pool[:best] + [row for row in pool[best:] if row in wanted]
    rest = [row for row in pool[best:] if row not in wanted]
    count = size - len(sure)
    sampled = [rest[i] for i in rng.permutation(len(rest))[:count]]
    weights = [0.0] * (size - count) + [math.log(len(rest) / count) for _ in sampled]
    return sure + sampled, np.array(weights, np.float32)


def blank_descriptions(
    sentences: Sequence[Sentence],
    roles: Iterable[Int[np.ndarray, " candidate"]],
    share: float,
    rng: np.random.Generator,
) -> Sequence[Sentence]:
    """Blanks descriptions until heads, tails and wrong candidates lack one equally often.

    In a real knowledge base famous entities have a description and the rest may not. Without
    this, the model learns that an entity with none is never a tail.
    """
    if not share:
        return sentences
    roles = list(roles)
    described = [bool(e.description) for s in sentences for e in s.candidates.entities]
    every_role = np.concatenate(roles)
    have = np.bincount(every_role, described, 3) / np.maximum(1, np.bincount(every_role, None, 3))
    chance = 1 - (1 - share) / np.maximum(have, 1e-6)

    blanked = []
    for sentence, role in zip(sentences, roles, strict=True):
        old = sentence.candidates
        luck = {entity.id: u for entity, u in zip(old.entities, rng.random(len(role)), strict=True)}
        blank = np.array([luck[entity.id] for entity in old.entities]) < chance[role]
        evidence = old.evidence.copy()
        evidence[blank, DESCRIPTION_OVERLAP] = 0
        entities = tuple(
            Entry(entity.id, entity.name) if drop else entity
            for entity, drop in zip(old.entities, blank, strict=True)
        )
        new = Candidates(entities, old.mentions, evidence)
        blanked.append(dataclasses.replace(sentence, candidates=new))
    return blanked
