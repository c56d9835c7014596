"""One random view of an example for a training step, and a batch of views as arrays."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from bed_jax.batches import Sentence
from bed_jax.candidates.finder import DESCRIPTION_OVERLAP, Candidates, NewEntity
from bed_jax.pairs.examples import Example
from bed_jax.pairs.loss import Targets
from bed_jax.pairs.model import overlapping
from bed_jax.training.sampling import sample_candidates
from factlink_core.kb.entries import Entry


class View(NamedTuple):
    example: Example
    sentence: Sentence
    rows: list[int]
    """Which of the example's candidates the sentence has."""
    log_weight: Float[np.ndarray, " candidate"]
    slots: list[int]
    """Which of the example's slots are paired. They are the first of the rows."""


class Name(NamedTuple):
    entity: Entry
    tokens: Int[np.ndarray, "time 2"]


def draw(example: Example, slots: int, candidates: int, rng: np.random.Generator) -> View:
    """The gold slots come first, then others at random."""
    order = rng.permutation(len(example.slots)).tolist()
    chosen = sorted(order, key=lambda slot: slot >= example.gold)[:slots]
    paired, every = example.slots[chosen].tolist(), example.sentence.candidates
    pool = [row for row in range(len(every.entities)) if row not in paired]
    others, log_weight = sample_candidates(pool, set(), candidates - len(paired), rng)
    rows = paired + others
    sentence = dataclasses.replace(example.sentence, candidates=every.subset(rows))
    return View(example, sentence, rows, np.pad(log_weight, (len(paired), 0)), chosen)


class Swapper:
    """Puts another name of the same role in a name's place, so that no fact can be recalled."""

    def __init__(self, examples: Sequence[Example]) -> None:
        pools: dict[tuple[int, int], dict[Entry, Name]] = defaultdict(dict)
        for example in examples:
            for slot, role in _roles(example).items():
                if name := _name(example.sentence, example.slots[slot]):
                    pools[role].setdefault(name.entity, name)
        self._pools = {role: list(names.values()) for role, names in pools.items()}

    def __call__(self, view: View, most_tokens: int, rng: np.random.Generator) -> View:
        """Swaps the head or the tail of one fact."""
        roles = _roles(view.example)
        options = [row for row, slot in enumerate(view.slots) if slot in roles]
        if not options or not _name(view.sentence, row := options[rng.integers(len(options))]):
            return view
        pool, old = self._pools[roles[view.slots[row]]], view.sentence
        name, (start, end) = pool[rng.integers(len(pool))], old.candidates.mentions[row]
        starts = old.word_starts.copy()
        tokens = np.concatenate(
            [old.tokens[: starts[start]], name.tokens, old.tokens[starts[end] :]]
        )
        rivals = overlapping(old.candidates.mentions)[row]
        rivals[row] = False
        if len(tokens) > most_tokens or rivals[: len(view.slots)].any():
            return view
        starts[end:] += len(tokens) - len(old.tokens)
        kept = np.flatnonzero(~rivals).tolist()
        candidates = old.candidates.subset(kept)
        entities = (*candidates.entities[:row], name.entity, *candidates.entities[row + 1 :])
        candidates.evidence[row, DESCRIPTION_OVERLAP] = 0
        swapped = Candidates(entities, candidates.mentions, candidates.evidence)
        return view._replace(
            sentence=Sentence(tokens, starts, swapped),
            rows=[view.rows[index] for index in kept],
            log_weight=view.log_weight[kept],
        )


def pad_targets(views: Sequence[View], shape: tuple[int, int, int, int]) -> Targets:
    """Pads to (sentences, candidates, slots, relations)."""
    size, width, slots, relations = shape
    targets = Targets(
        log_weight=np.zeros((size, width), np.float32),
        link=np.zeros((size, width), np.float32),
        link_weight=np.zeros((size, width), np.float32),
        slots=np.tile(np.arange(slots, dtype=np.int32), (size, 1)),
        facts=np.zeros((size, slots, slots, relations), np.float32),
        pair_weight=np.zeros((size, slots, slots, 2), np.float32),
        labelled=np.zeros((size, relations), bool),
    )
    for at, (example, _, rows, log_weight, chosen) in enumerate(views):
        targets.log_weight[at, : len(rows)] = log_weight
        targets.link[at, : len(rows)] = example.link[rows]
        targets.link_weight[at, : len(rows)] = example.link_weight[rows]
        count, labelled = len(chosen), example.labelled
        targets.pair_weight[at, :count, :count] = example.pair_weight[chosen][:, chosen]
        targets.labelled[at] = labelled
        place = np.full(len(example.slots), -1)
        place[chosen] = range(count)
        ends = place[example.facts[:, :2]]
        held = (ends >= 0).all(axis=1)
        heads, tails = ends[held].T
        targets.facts[at, heads, tails, example.facts[held, 2]] = 1
    return targets


def _roles(example: Example) -> dict[int, tuple[int, int]]:
    """For each slot of a fact, its relation and whether it is the tail."""
    return {fact[side]: (fact[2], side) for fact in example.facts.tolist() for side in (0, 1)}


def _name(sentence: Sentence, row: int) -> Name | None:
    """The candidate with its tokens, if it is a known entity with a proper name."""
    entity = sentence.candidates.entities[row]
    if isinstance(entity, NewEntity) or not entity.name[0].isupper():
        return None
    start, end = sentence.word_starts[sentence.candidates.mentions[row]]
    return Name(entity, sentence.tokens[start:end])
