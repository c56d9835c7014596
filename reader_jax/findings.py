"""From a document's statements and mentions to its triples and ids."""

import dataclasses
import functools
import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from factlink_core.corpus.documents import Document, Key, Span, Triple
from factlink_core.kb.names import new_id
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import name_key
from reader_jax.linking.entities import Entity, Mention
from reader_jax.reading import Reading, Statement
from reader_jax.text import values
from reader_jax.text.mentions import DATE, REFERENCE, TERM

NEAR_ENOUGH = 0.5
"""Mentions in one sentence stand for a fact if they have this share of its best score."""


class End(NamedTuple):
    """What a mention comes out as."""

    id: str
    name: str
    probability: float = 1.0
    is_known: bool = True
    type: str | None = None
    unit: str | None = None


class Findings:
    """It takes a long document a section at a time, so that the reading can forget that section."""

    def __init__(self, reading: Reading, kb: KnowledgeBase, min_score: float, new: bool) -> None:
        """With `new`, a fact's end may be an entity that the KB lacks."""
        self._reading, self._kb, self._min_score, self._new = reading, kb, min_score, new
        self._triples, self._mentions = list[Triple](), list[tuple[str, Span]]()
        self._in_a_fact = set[Span]()

    def take(self, before: int) -> None:
        """What starts before this offset. An entity gets the id that is likeliest so far."""
        mentions, statements = self._reading.hand_over(before)
        identify = functools.cache(self._identify)
        facts: dict[Key, list[tuple[bool, Triple]]] = defaultdict(list)
        for own in statements:
            head, tail = (
                identify(m.entity) if m.entity else self._value(m) for m in (own.head, own.tail)
            )
            is_itself = head.id == tail.id and not tail.type
            if not is_itself and (self._new or (head.is_known and tail.is_known)):
                triple = _triple(own, head, tail)
                facts[triple.key].append((own.head.sentence == own.tail.sentence, triple))
        evidence = (triple for found in facts.values() for triple in _evidence(found))
        triples = [triple for triple in evidence if (triple.score or 0) >= self._min_score]
        in_a_fact = self._in_a_fact | {
            span for triple in triples for _, span in triple.ends if span
        }
        self._triples += triples
        self._mentions += [
            (identify(m.entity).id, m.span)
            for m in mentions
            if m.entity and (m.span in in_a_fact or _stands_alone(m, m.entity))
        ]
        self._in_a_fact = {span for span in in_a_fact if span[0] >= before}

    def finish(self) -> Document:
        self.take(len(self._reading.text))
        self._triples.sort(key=lambda triple: (triple.head_span, triple.tail_span, triple.relation))
        return self._reading.document.with_triples(self._triples, self._mentions)

    @functools.cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self._reading.text.encode()).hexdigest()[:8]

    def _identify(self, entity: Entity) -> End:
        """An entity with no name is its own in each text."""
        main = entity.main
        if link := entity.link():
            return End(link.candidate.entity, link.candidate.name, link.probability)
        key = name_key(main.words) + ("" if entity.name else f" {self._digest} {main.span[0]}")
        return End(new_id(key), main.words, is_known=False)

    def _value(self, mention: Mention) -> End:
        """One that the KB lists as an entity keeps that entity's id."""
        if (id_ := mention.listed) and id_ in self._kb:
            return End(id_, self._kb.text_of(id_)[0])
        read = values.read_date if mention.kind == DATE else values.read_quantity
        value = read(mention.words)
        return End(value.text, mention.words, type=value.type, unit=value.unit)


def _triple(statement: Statement, one: End, other: End) -> Triple:
    head, relation, tail, probability = statement
    score = probability * one.probability * other.probability * head.certainty * tail.certainty
    return Triple(
        *(one.id, relation.id, other.id, head.span, tail.span, round(score, 4)),
        *(one.name, relation.name, other.name, other.type, other.unit),
    )


def _stands_alone(mention: Mention, entity: Entity) -> bool:
    """Whether it counts as a mention even if it is in no fact."""
    if mention.kind == TERM:
        return not mention.is_quiet and entity.link() is not None
    return (
        mention.kind != REFERENCE
        or bool(entity.name)
        or mention.words.lower() not in ("it", "its", "itself")
    )


def _evidence(found: Sequence[tuple[bool, Triple]]) -> Iterator[Triple]:
    """The pairs of mentions to give for one fact: within a sentence, or else the likeliest one."""
    best = max((triple for _, triple in found), key=lambda triple: triple.score or 0)
    near = [triple for is_near, triple in found if is_near]
    nearest = max(near, key=lambda triple: triple.score or 0, default=None)
    if nearest and (nearest.score or 0) >= NEAR_ENOUGH * (best.score or 0):
        yield from (dataclasses.replace(t, score=best.score) if t is nearest else t for t in near)
    else:
        yield best
