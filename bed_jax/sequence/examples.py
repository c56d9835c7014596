"""The decoder's examples: passages with their gold triples, and random views of them."""

import dataclasses
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from bed_jax.batches import Sentence
from bed_jax.candidates import Candidates
from bed_jax.config import BedConfig
from bed_jax.mentions import Mention
from bed_jax.sampling import HEAD, TAIL, WRONG, sample_candidates
from bed_jax.sources import Source, read_source, report_left_out
from bed_jax.trained import TrainedBed
from factlink_core.corpus.documents import Span
from factlink_core.kb.entries import Entry
from factlink_core.text.passages import Passage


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
        taught = set()
        for passage, sentence, nearby, _, is_whole_text in parts:
            ids = {entity.id for entity in sentence.candidates.entities}
            held = [
                triple
                for triple in nearby
                if all(e in ids or (adds_gold and (s or is_whole_text)) for e, s in triple.ends)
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
        left_out += [document.place] * len(set(document.triples) - taught)
    report_left_out(left_out)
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
    gold = {row for row in pool if candidates.entities[row].id in wanted}
    rows, log_weight = sample_candidates(pool, gold, config.train_candidates, rng)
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


def roles(example: Example) -> Int[np.ndarray, " candidate"]:
    role = {t.head.entity.id: HEAD for t in example.triples}
    role |= {t.tail.entity.id: TAIL for t in example.triples}
    return np.array([role.get(e.id, WRONG) for e in example.sentence.candidates.entities], int)


def _end(passage: Passage, entity: Entry, span: Span | None) -> End:
    return End(entity, passage.locate(span) if span else None)
