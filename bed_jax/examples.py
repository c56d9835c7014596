"""Training examples: a passage's candidates with its gold triples."""

import bisect
import dataclasses
import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bed_jax.batches import Sentence
from bed_jax.mentions import Mention
from bed_jax.trained import TrainedBed
from factlink_core.corpus import Document, Span, Triple
from factlink_core.entries import Entry
from factlink_core.kb import KnowledgeBase
from factlink_core.text import Passage, split_passages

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


def make_examples(
    documents: Iterable[Document], trained: TrainedBed, kb: KnowledgeBase
) -> list[Example]:
    """Splits documents as extraction does, and gives each triple to the passages that hold it."""
    finder, adds_gold = trained.candidate_finder(kb), not trained.config.tie_mentions
    labels = {relation: number for number, relation in enumerate(trained.relations)}
    examples, left_out = [], []
    for document in documents:
        passages = list(split_passages(document.text))
        nearby, taught = _triples_by_passage(document, passages), set()
        for number, passage in enumerate(passages):
            candidates = finder(passage)
            if not candidates.entities:
                continue
            ids = {entity.id for entity in candidates.entities}
            held = [
                triple
                for triple in nearby[number]
                if all(
                    entity in ids or (adds_gold and (span or len(passages) == 1))
                    for entity, span in triple.ends
                )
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
            sentence = Sentence.encode(passage, candidates, trained.vocabulary)
            examples.append(Example(sentence, tuple(triples)))
        left_out += [document.place] * len(set(document.triples) - taught)
    if left_out:
        logger.info(
            "%d training triples are left out, because no one sentence has both of their entities "
            "as candidates. The first is at %s. Aliases in the knowledge base bring them in.",
            len(left_out),
            left_out[0],
        )
    return examples


def _triples_by_passage(document: Document, passages: Sequence[Passage]) -> list[list[Triple]]:
    """For each passage, the triples whose spans, if they have any, all touch it."""
    starts, ends = [p.spans[0][0] for p in passages], [p.spans[-1][1] for p in passages]
    nearby: list[list[Triple]] = [[] for _ in passages]
    for triple in document.triples:
        spans = [span for _, span in triple.ends if span]
        first = max((bisect.bisect_right(ends, start) for start, _ in spans), default=0)
        stop = min((bisect.bisect_left(starts, end) for _, end in spans), default=len(passages))
        for number in range(first, stop):
            nearby[number].append(triple)
    return nearby


def _end(passage: Passage, entity: Entry, span: Span | None) -> End:
    return End(entity, passage.locate(span) if span else None)
