"""What a passage teaches the pair scorer, and how sure each of its labels is."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence, Set

import numpy as np
from jaxtyping import Bool, Float, Int

from bed_jax.batches import Sentence
from bed_jax.candidates.finder import EVIDENCE, Candidates, NewEntity
from bed_jax.pairs.model import overlapping
from bed_jax.training.sources import Labelled
from factlink_core.corpus.documents import Document, Span, Triple
from factlink_core.text.passages import Mention, Passage

_SPARE_SLOTS = 6
"""How many candidates that no label names are paired as well."""
_UNLABELLED_LINK = 0.03
"""The weight of "no link" where no label says: enough to rule out what is never an entity."""
_OTHER_RELATION = 0.01
"""The weight of "not stated" for a relation that the corpus does not label."""
_ALIGNED = 0.15
"""The most that "not stated" weighs on an aligned line, where a missing label may be a fact."""
_EXACT = EVIDENCE.index("exact")


@dataclasses.dataclass(frozen=True, slots=True)
class Example:
    sentence: Sentence
    link: Float[np.ndarray, " candidate"]
    link_weight: Float[np.ndarray, " candidate"]
    slots: Int[np.ndarray, " slot"]
    """The candidates that are paired. The first `gold` of them are right by the labels."""
    gold: int
    facts: Int[np.ndarray, "fact 3"]
    """The slots of head and tail, and the relation."""
    pair_weight: Float[np.ndarray, "slot slot 2"]
    labelled: Bool[np.ndarray, " relation"]
    """The relations that its corpus labels."""


def make_example(
    document: Document,
    part: Labelled,
    columns: Mapping[str, int],
    labelled: Bool[np.ndarray, " relation"],
    unlabelled_weight: float,
) -> tuple[Example, list[Triple]]:
    """The example, and those of the passage's triples that it holds."""
    passage, sentence, triples, mentions = part
    candidates = sentence.candidates
    overlap = overlapping(candidates.mentions)
    ends = dict.fromkeys([*(end for t in triples for end in t.ends), *mentions])
    placed = _place({entity for entity, span in ends if span is None}, candidates, overlap)
    right = {
        (entity, span): _right(entity, span, passage, candidates) if span else placed[entity]
        for entity, span in ends
    }
    gold = list(dict.fromkeys(itertools.chain(*right.values())))

    link, is_known = np.zeros(len(overlap), np.float16), overlap[gold].any(axis=0)
    link[gold] = 1
    for _, span in ends:
        if mention := span and passage.locate(span):
            is_known |= _touching(candidates, mention)
    slots = gold + spare_slots(is_known, overlap)[:_SPARE_SLOTS]

    held = [t for t in triples if all(right[end] for end in t.ends)]
    where = {
        (slots.index(head), slots.index(tail), columns[triple.relation])
        for triple in held
        for head, tail in itertools.product(*(right[end] for end in triple.ends))
    }
    facts = np.array(sorted(where), np.int16).reshape(-1, 3)

    if document.aligned:
        unlabelled_weight = min(unlabelled_weight, _ALIGNED)
    weight = np.empty((len(slots), len(slots), 2), np.float16)
    weight[:] = unlabelled_weight, _OTHER_RELATION
    if document.complete:  # With `mentions`, it covers only the pairs of those.
        sure = len(gold if document.mentions else slots)
        weight[:sure, :sure, 0] = 1
    weight *= (may_pair(candidates, slots) & ~_restating(candidates, slots, facts))[..., None]
    weight[facts[:, 0], facts[:, 1]] = 1, _OTHER_RELATION

    # Another mention of a gold entity is likely right, though no label says so.
    ids = {candidates.entities[row].id for row in gold}
    link_weight = np.where(is_known, 1, _UNLABELLED_LINK).astype(np.float16)
    link_weight[~is_known & np.array([entity.id in ids for entity in candidates.entities])] = 0
    paired = np.array(slots, np.int16)
    return Example(sentence, link, link_weight, paired, len(gold), facts, weight, labelled), held


def spare_slots(
    taken: Bool[np.ndarray, " candidate"], overlap: Bool[np.ndarray, "candidate candidate"]
) -> list[int]:
    """The best candidate of each mention that is not taken and overlaps no better one."""
    taken, rows = taken.copy(), []
    for row in range(len(taken)):
        if not taken[row]:
            rows.append(row)
            taken |= overlap[row]
    return rows


def may_pair(candidates: Candidates, slots: Sequence[int]) -> Bool[np.ndarray, "slot slot"]:
    """A fact needs two entities at two places."""
    ids = _identities(candidates, slots)
    return (ids[:, None] != ids) & ~overlapping(candidates.mentions[list(slots)])


def _restating(
    candidates: Candidates, slots: Sequence[int], facts: Int[np.ndarray, "fact 3"]
) -> Bool[np.ndarray, "slot slot"]:
    """The pairs of the same two entities as a fact. The label may be at other mentions of them."""
    ids = _identities(candidates, slots)
    related = np.zeros((len(slots), len(slots)), bool)
    related[ids[facts[:, 0]], ids[facts[:, 1]]] = True
    return related[ids][:, ids]


def _identities(candidates: Candidates, slots: Sequence[int]) -> Int[np.ndarray, " slot"]:
    ids = [candidates.entities[row].id for row in slots]
    return np.array([ids.index(id_) for id_ in ids], int)


def _place(
    entities: Set[str], candidates: Candidates, overlap: Bool[np.ndarray, "candidate candidate"]
) -> dict[str, list[int]]:
    """The candidates that are right for gold entities whose labels have no span.

    "Austin, Texas" is also a candidate at "Texas", so each entity takes only its best mention that
    no other has taken, and then those that are left and spell one of its names.
    """
    rows = [(row, e.id) for row, e in enumerate(candidates.entities) if e.id in entities]
    placed, taken = {entity: list[int]() for entity in entities}, np.zeros(len(overlap), bool)
    for is_repeat in (False, True):
        for row, entity in rows:
            is_wanted = candidates.evidence[row, _EXACT] if is_repeat else not placed[entity]
            if is_wanted and not taken[row]:
                placed[entity].append(row)
                taken |= overlap[row]
    for row, entity in rows:
        placed[entity] = placed[entity] or [row]
    return placed


def _right(entity: str, span: Span, passage: Passage, candidates: Candidates) -> list[int]:
    """The candidates that are right for a gold mention. For an entity out of reach, a new one."""
    rows = [row for row, candidate in enumerate(candidates.entities) if candidate.id == entity]
    if (mention := passage.locate(span)) is None:
        return []
    touching = _touching(candidates, mention)
    return [row for row in rows if touching[row]][:1] or [
        row
        for row, candidate in enumerate(candidates.entities)
        if isinstance(candidate, NewEntity) and tuple(candidates.mentions[row]) == mention
    ]


def _touching(candidates: Candidates, mention: Mention) -> Bool[np.ndarray, " candidate"]:
    return (candidates.mentions[:, 0] < mention[1]) & (mention[0] < candidates.mentions[:, 1])
