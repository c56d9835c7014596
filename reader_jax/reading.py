"""One document while it is read: its mentions and facts, window after window."""

import bisect
import dataclasses
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from factlink_core.corpus.documents import Document, Key, Span, Triple
from factlink_core.kb.names import find_mentions, new_id
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import name_key
from reader_jax.checkpoint import Relation
from reader_jax.linking.entities import Entities, Entity, Mention
from reader_jax.text import mentions, values
from reader_jax.text.mentions import DATE, NAME, NAMES, REFERENCE, TERM, VALUES, Tagged
from reader_jax.text.tokens import INNER, mend, written
from reader_jax.text.windows import Window

_SMALL_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the of in on at to by for from with as and or but not no is are was were be been has
        have had do did s t he she it they we you his her its their this that who which""",
    )
)
NEAR_ENOUGH = 0.5
"""Mentions in one sentence stand for a fact if they have this share of its best score."""


class Statement(NamedTuple):
    head: Mention
    relation: Relation
    tail: Mention
    probability: float


class End(NamedTuple):
    """What a mention comes out as."""

    id: str
    name: str
    probability: float = 1.0
    is_known: bool = True
    type: str | None = None
    unit: str | None = None


class Reading:
    def __init__(self, document: Document, kb: KnowledgeBase) -> None:
        self.document, self.text, self._kb = document, mend(document.readable), kb
        self.entities, self.mentions = Entities(), list[Mention]()
        self.statements: list[Statement] = []
        self._decided, self._listed = 0, dict[Span, str]()

    def find(self, window: Window, tags: np.ndarray) -> tuple[list[Mention], list[Mention]]:
        """The window's mentions that earlier windows have found, and its new ones."""
        tokens, offset = window.tokens, int(window.tokens.starts[0])
        firsts = np.flatnonzero((tokens.cases != INNER) | (np.arange(len(tags)) == 0))
        starts, ends = tokens.starts[firsts], tokens.ends[np.roll(firsts, -1) - 1]

        def words_at(span: Span) -> tuple[int, int]:
            return int(ends.searchsorted(span[0], "right")), int(starts.searchsorted(span[1]))

        end = int(tokens.ends[-1])
        known = find_mentions(self.text[offset:end], self._kb, [(0, end - offset)])
        listed = {words_at((offset + a, offset + b)): ids for (a, b), ids in known.items()}
        tagged = mentions.decode(tags[firsts], (r for r in listed if r[0] < r[1]))
        if (names := self.document.names) is not None:
            own = names[bisect.bisect_left(names, (offset,)) : bisect.bisect_left(names, (end,))]
            given = [Tagged(*r, NAME) for r in map(words_at, own) if r[0] < r[1]]
            kept = [m for m in tagged if m.kind not in NAMES or m[:2] in listed]
            same = [m for m in tagged if Tagged(m.start, m.end, NAME) in given]
            tagged = mentions.with_others(same, [*given, *kept])

        limit = int(tokens.starts[window.decided]) if window.decided < len(tags) else end
        first_old = bisect.bisect_left(self.mentions, offset, key=lambda m: m.span[0])
        old, new = self.mentions[first_old:], []
        for first, stop, kind, is_quiet in tagged:
            span = int(starts[first]), int(ends[stop - 1])
            if kind in VALUES:
                span = values.whole(self.text, span, is_date=kind == DATE)
            words, sentence = written(self.text, *span), int(window.sentences[firsts[first]])
            if self._decided <= span[0] < limit and _is_mention(words, kind):
                new.append(Mention(span, words, kind, sentence, is_quiet))
                self._decided = span[1]
                if kind in VALUES and (ids := listed.get(words_at(span))):
                    self._listed[span] = ids[0]
        self._decided = max(limit, self._decided)
        self.mentions += new
        return old, new

    def finish(self, min_score: float, new_entities: bool) -> Document:
        """The document with its facts and its mentions."""
        entities = dict.fromkeys(mention.entity for mention in self.mentions if mention.entity)
        digest = hashlib.sha256(self.text.encode()).hexdigest()[:8]
        ends = {entity: _identify(entity, digest) for entity in entities}
        facts: dict[Key, list[tuple[bool, Triple]]] = defaultdict(list)
        for head, relation, tail, probability in self.statements:
            one, other = (ends[m.entity] if m.entity else self._value(m) for m in (head, tail))
            is_itself = one.id == other.id and not other.type
            if not is_itself and (new_entities or (one.is_known and other.is_known)):
                score = probability * one.probability * other.probability
                score *= head.certainty * tail.certainty
                triple = Triple(
                    *(one.id, relation.id, other.id, head.span, tail.span, round(score, 4)),
                    *(one.name, relation.name, other.name, other.type, other.unit),
                )
                facts[triple.key].append((head.sentence == tail.sentence, triple))
        evidence = (triple for found in facts.values() for triple in _evidence(found))
        triples = [triple for triple in evidence if (triple.score or 0) >= min_score]
        triples.sort(key=lambda triple: (triple.head_span, triple.tail_span, triple.relation))
        in_a_fact = {span for triple in triples for _, span in triple.ends}
        listed = tuple(
            (ends[m.entity].id, m.span)
            for m in self.mentions
            if m.entity and (m.span in in_a_fact or _stands_alone(m, m.entity, ends[m.entity]))
        )
        return self.document.with_triples(triples, listed)

    def _value(self, mention: Mention) -> End:
        """One that the KB lists as an entity keeps that entity's id."""
        if (id_ := self._listed.get(mention.span)) and id_ in self._kb:
            return End(id_, self._kb.text_of(id_)[0])
        read = values.read_date if mention.kind == DATE else values.read_quantity
        value = read(mention.words)
        return End(value.text, mention.words, type=value.type, unit=value.unit)


def _is_mention(words: str, kind: int) -> bool:
    """A large KB has a record or a film named after each small word."""
    if not any(map(str.isalnum, words)):
        return False
    if kind >= REFERENCE:
        return words.lower() not in ("the", "a")
    return words.lower() not in _SMALL_WORDS or (words.isupper() and len(words) > 1)


def _identify(entity: Entity, digest: str) -> End:
    """An entity with no name is its own in each text."""
    main = entity.main
    if link := entity.link():
        return End(link.candidate.entity, link.candidate.name, link.probability)
    key = name_key(main.words) + ("" if entity.name else f" {digest} {main.span[0]}")
    return End(new_id(key), main.words, is_known=False)


def _stands_alone(mention: Mention, entity: Entity, end: End) -> bool:
    """Whether it counts as a mention even if it is in no fact."""
    if mention.kind == TERM:
        return end.is_known and not mention.is_quiet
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
