"""The decoder's examples: passages with gold triples, random views of them, and their targets."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from bed_jax.batches import Sentence
from bed_jax.candidates.finder import Candidates
from bed_jax.checkpoint import TrainedBed
from bed_jax.training.sampling import HEAD, TAIL, WRONG, sample_candidates
from bed_jax.training.sources import Source, read_source, report_left_out
from factlink_core.corpus.documents import Span
from factlink_core.kb.entries import Entry
from factlink_core.text.passages import Mention, Passage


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


def make_examples(source: Source, trained: TrainedBed) -> list[Example]:
    """Gives each triple to the passages that hold it."""
    kb, adds_gold = source.kb, not trained.config.tie_mentions
    labels = {relation: number for number, relation in enumerate(trained.relations)}
    examples, left_out = [], []
    for document, parts in read_source(source, trained):
        hidden = {t for t in document.triples if source.hidden & {t.head, t.tail}}
        taught = set()
        for passage, sentence, nearby, _, is_whole_text in parts:
            ids = {entity.id for entity in sentence.candidates.entities}
            held = [
                triple
                for triple in nearby
                if triple not in hidden
                and all(e in ids or (adds_gold and (s or is_whole_text)) for e, s in triple.ends)
            ]
            taught.update(held)
            triples = dict.fromkeys(
                Gold(
                    _end(passage, kb[triple.head], triple.head_span),
                    labels[triple.relation],
                    _end(passage, kb[triple.tail], triple.tail_span),
                )
                for triple in held
            )
            examples += [Example(sentence, tuple(triples))] * source.documents[document]
        left_out += [document.place] * len(set(document.triples) - taught - hidden)
    report_left_out(left_out)
    return examples


def draw(
    example: Example, size: int, adds_gold: bool, rng: np.random.Generator
) -> tuple[Example, Float[np.ndarray, " candidate"]]:
    """One view of an example: at most `size` candidates, and the triples that they can express.

    The second value is each candidate's log weight in the sampled softmax.
    """
    candidates, triples = example.sentence.candidates, example.triples
    ends = list(dict.fromkeys(end for triple in triples for end in (triple.head, triple.tail)))
    wanted = {end.entity.id for end in ends}
    gold = {row for row, entity in enumerate(candidates.entities) if entity.id in wanted}
    rows, log_weight = sample_candidates(list(range(len(candidates.entities))), gold, size, rng)
    entities = [candidates.entities[row] for row in rows]
    mentions, evidence = candidates.mentions[rows], candidates.evidence[rows]

    # A missing gold entity takes a wrong candidate's place and evidence, so that only its text
    # sets it apart. A model that sees mentions could tell it by its span, and so gets none.
    if adds_gold:
        spare = [slot for slot, entity in enumerate(entities) if entity.id not in wanted]
        for end in ends:
            if spare and end.entity not in entities:
                slot = spare.pop(rng.integers(len(spare)))
                entities[slot], log_weight[slot] = end.entity, 0
                mentions[slot] = end.mention or mentions[slot]  # It orders the triples.

    ids = {entity.id for entity in entities}
    kept = tuple(t for t in triples if t.head.entity.id in ids and t.tail.entity.id in ids)
    drawn = Candidates(tuple(entities), mentions, evidence)
    return Example(dataclasses.replace(example.sentence, candidates=drawn), kept), log_weight


def roles(example: Example) -> Int[np.ndarray, " candidate"]:
    role = {t.head.entity.id: HEAD for t in example.triples}
    role |= {t.tail.entity.id: TAIL for t in example.triples}
    return np.array([role.get(e.id, WRONG) for e in example.sentence.candidates.entities], int)


def _end(passage: Passage, entity: Entry, span: Span | None) -> End:
    return End(entity, passage.locate(span) if span else None)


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
