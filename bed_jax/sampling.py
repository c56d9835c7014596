"""What varies each time an example is trained on: its candidates, and their descriptions."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from bed_jax.candidates import DESCRIPTION_OVERLAP, Candidates
from bed_jax.config import BedConfig
from bed_jax.examples import Example
from factlink_core.entries import Entry


def draw(
    example: Example, config: BedConfig, rng: np.random.Generator
) -> tuple[Example, Float[np.ndarray, " candidate"]]:
    """One view of an example: at most `train_candidates`, and the triples that they can express.

    The second value is each candidate's log weight in the sampled softmax.
    """
    candidates, triples = example.sentence.candidates, example.triples
    ends = list(dict.fromkeys(end for triple in triples for end in (triple.head, triple.tail)))
    hidden = None
    if ends and rng.random() < config.hide_gold:
        hidden = ends[rng.integers(len(ends))].entity.id
    wanted = {end.entity.id for end in ends} - {hidden}
    pool = [i for i, entity in enumerate(candidates.entities) if entity.id != hidden]
    rows, log_weight = _sample(pool, candidates, wanted, config.train_candidates, rng)
    entities = [candidates.entities[row] for row in rows]
    mentions, evidence = candidates.mentions[rows], candidates.evidence[rows]

    # A missing gold entity takes a wrong candidate's place and evidence, so that only its text
    # sets it apart. A model that sees mentions could tell it by its span, and so gets none.
    if not config.tie_mentions:
        spare = [slot for slot, entity in enumerate(entities) if entity.id not in wanted]
        for end in ends:
            if spare and end.entity.id != hidden and end.entity not in entities:
                slot = spare.pop(rng.integers(len(spare)))
                entities[slot], log_weight[slot] = end.entity, 0
                mentions[slot] = end.mention or mentions[slot]  # It orders the triples.

    ids = {entity.id for entity in entities}
    kept = tuple(t for t in triples if t.head.entity.id in ids and t.tail.entity.id in ids)
    drawn = Candidates(tuple(entities), mentions, evidence)
    return Example(dataclasses.replace(example.sentence, candidates=drawn), kept), log_weight


def blank_descriptions(
    examples: Sequence[Example], share: float, rng: np.random.Generator
) -> list[Example]:
    """Blanks descriptions until heads, tails and wrong candidates lack one equally often.

    In a real knowledge base famous entities have a description and the rest may not. Without
    this, the model learns that an entity with none is never a tail.
    """
    roles = [_roles(example) for example in examples]
    described = [
        np.array([bool(entity.description) for entity in example.sentence.candidates.entities])
        for example in examples
    ]
    every_role, every_described = np.concatenate(roles), np.concatenate(described)
    have = np.bincount(every_role, every_described, 3) / np.maximum(
        1, np.bincount(every_role, None, 3)
    )
    chance = 1 - (1 - share) / np.maximum(have, 1e-6)

    blanked = []
    for example, role in zip(examples, roles, strict=True):
        old = example.sentence.candidates
        luck = {entity.id: u for entity, u in zip(old.entities, rng.random(len(role)), strict=True)}
        blank = np.array([luck[entity.id] for entity in old.entities]) < chance[role]
        evidence = old.evidence.copy()
        evidence[blank, DESCRIPTION_OVERLAP] = 0
        entities = tuple(
            Entry(entity.id, entity.name) if drop else entity
            for entity, drop in zip(old.entities, blank, strict=True)
        )
        new = Candidates(entities, old.mentions, evidence)
        sentence = dataclasses.replace(example.sentence, candidates=new)
        blanked.append(Example(sentence, example.triples))
    return blanked


def _sample(
    pool: list[int], candidates: Candidates, wanted: set[str], size: int, rng: np.random.Generator
) -> tuple[list[int], Float[np.ndarray, " candidate"]]:
    """The best two thirds of `size`, the gold ones, and a weighted sample of the rest."""
    if len(pool) <= size:
        return pool, np.zeros(len(pool), np.float32)
    best = 2 * size // 3
    sure = pool[:best] + [row for row in pool[best:] if candidates.entities[row].id in wanted]
    rest = [row for row in pool[best:] if candidates.entities[row].id not in wanted]
    count = max(0, size - len(sure))
    sampled = [rest[i] for i in rng.permutation(len(rest))[:count]]
    weights = [0.0] * (size - count) + [math.log(len(rest) / count) for _ in sampled]
    return sure[:size] + sampled, np.array(weights, np.float32)


def _roles(example: Example) -> Int[np.ndarray, " candidate"]:
    """0 for a wrong candidate, 1 for a head and 2 for a tail."""
    roles = {t.head.entity.id: 1 for t in example.triples}
    roles |= {t.tail.entity.id: 2 for t in example.triples}
    return np.array([roles.get(e.id, 0) for e in example.sentence.candidates.entities], int)
