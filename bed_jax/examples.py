"""The decoder's examples: passages with gold triples, random views of them, and their targets."""

import dataclasses
import functools
from collections.abc import Callable, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from bed_jax.batches import Sentence
from bed_jax.candidates.finder import Candidates, as_candidate
from bed_jax.checkpoint import TrainedBed
from bed_jax.training.sampling import HEAD, TAIL, WRONG, sample_candidates
from bed_jax.training.sources import Labelled, Source, read_source, report_left_out
from factlink_core.corpus.documents import Span, Triple
from factlink_core.kb.entries import Entry
from factlink_core.text.passages import Mention, Passage


class End(NamedTuple):
    """The head or the tail of a gold triple."""

    entity: str
    mention: Mention | None


class Gold(NamedTuple):
    head: End
    relation: int
    tail: End


@dataclasses.dataclass(frozen=True, slots=True)
class Example:
    sentence: Sentence
    triples: tuple[Gold, ...]

    @property
    def ends(self) -> list[End]:
        return [end for triple in self.triples for end in (triple.head, triple.tail)]

    def with_candidates(self, candidates: Candidates) -> "Example":
        return Example(dataclasses.replace(self.sentence, candidates=candidates), self.triples)


def make_examples(source: Source, trained: TrainedBed) -> list[Example]:
    """Gives each triple to the passages that have both of its entities as candidates.

    If none has, the nearest passage gets it, and the missing entities join its candidates (section
    3.3). With `tie_mentions` they do not, since a span with no evidence would give them away.
    """
    labels = {relation: number for number, relation in enumerate(trained.relations)}
    entity = functools.partial(as_candidate, source.kb, trained.config.descriptions)
    examples, left_out = [], []
    for document, parts in read_source(source, trained):
        triples = [t for t in document.triples if not source.hidden & {t.head, t.tail}]
        ids = [{found.id for found in part.sentence.candidates.entities} for part in parts]
        held = [
            [t for t in part.triples if {t.head, t.tail} <= own]
            for part, own in zip(parts, ids, strict=True)
        ]
        taught = {triple.fact for own in held for triple in own}
        for triple in (triple for triple in triples if triple.fact not in taught):
            if trained.config.tie_mentions or not parts:
                left_out.append(document.place)
            else:
                held[_nearest(triple, parts, ids)].append(triple)
        for (passage, sentence, *_), own in zip(parts, held, strict=True):
            gold = {
                t.fact: Gold(
                    _end(passage, *t.ends[0]), labels[t.relation], _end(passage, *t.ends[1])
                )
                for t in reversed(own)
            }
            example = _with_gold(Example(sentence, tuple(gold.values())), entity)
            if example.sentence.candidates.entities:
                examples += [example] * source.documents[document]
    report_left_out(left_out)
    return examples


def draw(
    example: Example, size: int, rng: np.random.Generator
) -> tuple[Example, Float[np.ndarray, " candidate"]]:
    """A view of an example with at most `size` candidates, which must leave room for each end.

    The second value is each candidate's log weight in the sampled softmax.
    """
    candidates = example.sentence.candidates
    if len(candidates.entities) <= size:
        return example, np.zeros(len(candidates.entities), np.float32)
    ids = {end.entity for end in example.ends}
    needed = [_slots(end, candidates)[0] for end in example.ends]
    repeats = [row for row, entity in enumerate(candidates.entities) if entity.id in ids]
    wanted = set(list(dict.fromkeys(needed + repeats))[:size])
    rows, log_weight = sample_candidates(list(range(len(candidates.entities))), wanted, size, rng)
    return example.with_candidates(candidates.subset(rows)), log_weight


def roles(example: Example) -> Int[np.ndarray, " candidate"]:
    role = {t.head.entity: HEAD for t in example.triples}
    role |= {t.tail.entity: TAIL for t in example.triples}
    return np.array([role.get(e.id, WRONG) for e in example.sentence.candidates.entities], int)


def _end(passage: Passage, entity: str, span: Span | None) -> End:
    return End(entity, passage.locate(span) if span else None)


def _nearest(triple: Triple, parts: Sequence[Labelled], ids: Sequence[Set[str]]) -> int:
    """The first of the passages that show the most ends: by their spans, or else as candidates."""
    shown = [
        sum(bool(part.passage.locate(span)) if span else e in own for e, span in triple.ends)
        for part, own in zip(parts, ids, strict=True)
    ]
    return shown.index(max(shown))


def _with_gold(example: Example, entity: Callable[[str], Entry]) -> Example:
    found = example.sentence.candidates
    ids = {candidate.id for candidate in found.entities}
    missing = {end.entity: end.mention or (0, 0) for end in example.ends if end.entity not in ids}
    if not missing:
        return example
    entities = (*found.entities, *map(entity, missing))
    mentions = np.vstack([found.mentions, *missing.values()])
    return example.with_candidates(Candidates.without_evidence(entities, mentions))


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
        triples = sorted(
            example.triples,
            key=lambda t: (_start(t.head, candidates), _start(t.tail, candidates), t.relation),
        )
        targets.length[row] = len(triples)
        targets.log_weight[row, : len(log_weight)] = log_weight
        for number, (head, relation, tail) in enumerate(triples):
            targets.relation[row, number] = relation
            targets.right[row, number, 0, _slots(head, candidates)] = True
            targets.right[row, number, 1, _slots(tail, candidates)] = True
    return targets


def _start(end: End, candidates: Candidates) -> int:
    return (end.mention or candidates.mentions[_slots(end, candidates)[0]])[0]


def _slots(end: End, candidates: Candidates) -> list[int]:
    """The entity's candidates at the gold mention or, where there is none, at any mention."""
    slots = [slot for slot, entity in enumerate(candidates.entities) if entity.id == end.entity]
    start, stop = end.mention or (0, 0)
    mentions = candidates.mentions
    return [s for s in slots if mentions[s, 0] < stop and start < mentions[s, 1]] or slots
