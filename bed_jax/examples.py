"""Training examples: a passage's candidates with its gold triples, drawn anew for each batch."""

import dataclasses
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from bed_jax.batches import Sentence
from bed_jax.candidates import DESCRIPTION_OVERLAP, CandidateFinder, Candidates
from bed_jax.config import BedConfig
from bed_jax.mentions import Mention
from factlink_core.corpus import Document, Span, Triple
from factlink_core.entries import Entry
from factlink_core.kb import KnowledgeBase
from factlink_core.text import Passage, split_passages
from factlink_core.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


class End(NamedTuple):
    """The head or the tail of a gold triple."""

    entity: Entry
    mention: Mention | None


class Gold(NamedTuple):
    head: End
    relation: int
    tail: End


@dataclasses.dataclass(frozen=True, slots=True)
class Example:
    sentence: Sentence
    triples: tuple[Gold, ...]


class Targets(NamedTuple):
    """What the decoder should write: each triple's head, relation and tail, then END."""

    length: Int[Any, " batch"]
    """The number of triples, or -1 in a row of padding."""
    relation: Int[Any, "batch triple"]
    right: Bool[Any, "batch triple 2 candidate"]
    """The candidates that are right as head and as tail. The first is fed back to the decoder."""
    log_weight: Float[Any, "batch candidate"]
    """How many candidates a sampled one stands for. Only the loss sees it, never the model."""


def make_examples(
    documents: Iterable[Document],
    kb: KnowledgeBase,
    finder: CandidateFinder,
    vocabulary: Vocabulary,
    relations: Mapping[str, int],
) -> list[Example]:
    """Splits documents as extraction does, and gives each triple to the passages that hold it."""
    examples, unplaced = [], []
    for document in documents:
        passages = list(split_passages(document.text))
        placed = set()
        for passage in passages:
            candidates = finder(passage)
            held = [t for t in document.triples if _holds(passage, candidates, t, len(passages))]
            placed.update(held)
            triples = dict.fromkeys(
                Gold(
                    _end(passage, kb[triple.head], triple.head_span),
                    relations[triple.relation],
                    _end(passage, kb[triple.tail], triple.tail_span),
                )
                for triple in held
            )
            if candidates.entities:
                sentence = Sentence.encode(passage, candidates, vocabulary)
                examples.append(Example(sentence, tuple(triples)))
            else:
                placed.difference_update(held)
        unplaced += [document.place] * len(set(document.triples) - placed)
    if unplaced:
        logger.info(
            "%d training triples are left out, because no one sentence names both of their "
            "entities. The first is at %s.",
            len(unplaced),
            unplaced[0],
        )
    return examples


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

    if config.add_gold:
        # A missing gold entity takes over a wrong candidate's place and evidence, so that
        # nothing but its own text and mention sets it apart.
        spare = [slot for slot, entity in enumerate(entities) if entity.id not in wanted]
        for end in ends:
            if spare and end.entity.id != hidden and end.entity not in entities:
                slot = spare.pop(rng.integers(len(spare)))
                entities[slot], log_weight[slot] = end.entity, 0
                mentions[slot] = end.mention or mentions[slot]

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


def _holds(passage: Passage, candidates: Candidates, triple: Triple, passages: int) -> bool:
    ids = {entity.id for entity in candidates.entities}
    return passages == 1 or all(
        passage.locate(span) if span else entity in ids for entity, span in triple.ends
    )


def _end(passage: Passage, entity: Entry, span: Span | None) -> End:
    return End(entity, passage.locate(span) if span else None)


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


def _slots(end: End, candidates: Candidates) -> list[int]:
    """The entity's candidates at the gold mention or, where there is none, at any mention."""
    slots = [slot for slot, entity in enumerate(candidates.entities) if entity.id == end.entity.id]
    start, stop = end.mention or (0, 0)
    mentions = candidates.mentions
    return [s for s in slots if mentions[s, 0] < stop and start < mentions[s, 1]] or slots
