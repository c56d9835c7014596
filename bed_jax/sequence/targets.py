"""What the decoder should write for a batch of examples."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from bed_jax.candidates import Candidates
from bed_jax.sequence.examples import End, Example


class Targets(NamedTuple):
    """What the decoder should write: each triple's head, relation and tail, then END."""

    length: Int[Any, " batch"]
    """The number of triples, or -1 in a row of padding."""
    relation: Int[Any, "batch triple"]
    right: Bool[Any, "batch triple 2 candidate"]
    """The candidates that are right as head and as tail. The first is fed back to the decoder."""
    log_weight: Float[Any, "batch candidate"]
    """How many candidates a sampled one stands for. Only the loss sees it, never the model."""


def pad_targets(
    examples: Sequence[Example], log_weights: Sequence[np.ndarray], shape: tuple[int, int, int]
) -> Targets:
    """Pads to (sentences, triples, candidates). Triples go in the order of their mentions."""
    size, most, width = shape
    targets = Targets(
        length=np.full(size, -1, np.int32),
        relation=np.zeros((size, most), np.int32),
        right=np.zeros((size, most, 2, width), bool),
        log_weight=np.zeros((size, width), np.float32),
    )
    for row, (example, log_weight) in enumerate(zip(examples, log_weights, strict=True)):
        candidates = example.sentence.candidates
        starts = candidates.mentions[:, 0].tolist()
        triples = [
            (_slots(triple.head, candidates), _slots(triple.tail, candidates), triple.relation)
            for triple in example.triples
        ]
        triples.sort(key=lambda t: (starts[t[0][0]], starts[t[1][0]], t[2]))
        targets.length[row] = len(triples)
        targets.log_weight[row, : len(log_weight)] = log_weight
        for number, (heads, tails, relation) in enumerate(triples):
            targets.relation[row, number] = relation
            targets.right[row, number, 0, heads] = True
            targets.right[row, number, 1, tails] = True
    return targets


def _slots(end: End, candidates: Candidates) -> list[int]:
    """The entity's candidates at the gold mention or, where there is none, at any mention."""
    slots = [slot for slot, entity in enumerate(candidates.entities) if entity.id == end.entity.id]
    start, stop = end.mention or (0, 0)
    mentions = candidates.mentions
    return [s for s in slots if mentions[s, 0] < stop and start < mentions[s, 1]] or slots
