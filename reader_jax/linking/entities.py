"""The entities of one document: which mentions belong together, and which id each group gets."""

import dataclasses
import math
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from factlink_core.corpus.documents import Span
from reader_jax.linking.candidates import Candidate
from reader_jax.linking.likeness import PART, UNLIKE, acronyms, likeness, words_of
from reader_jax.text.mentions import ORGANIZATION, PERSON, PLACE, REFERENCE, TERM

Words = tuple[str, ...]
Vote = tuple[Sequence[Candidate], np.ndarray]
"""A mention's candidates, and their logits against 0 for "none of them"."""

_PRONOUNS = dict.fromkeys(("he", "him", "his", "himself"), "he")
_PRONOUNS |= dict.fromkeys(("she", "her", "hers", "herself"), "she")
_REMEMBERED = 64
"""How many of the latest entities a reference can reach from beyond its window."""
_NAMES = 10_000
"""How many of the latest names and short forms a name can reach."""
_ALIKE, _UNALIKE = 0.2, 0.8
"""The probability at which a name joins an entity, if their names are alike and if they are not."""


class Link(NamedTuple):
    candidate: Candidate
    probability: float


@dataclasses.dataclass(eq=False, slots=True)
class Mention:
    span: Span
    words: str
    kind: int
    sentence: int
    is_quiet: bool = False
    entity: "Entity | None" = None
    certainty: float = 1.0
    """For a reference: its entity's share among all that it may stand for."""
    listed: str | None = None
    """For a value: the id under which the KB has it."""


@dataclasses.dataclass(eq=False, slots=True)
class Entity:
    main: Mention
    """Its longest name or, if it has none, its first reference."""
    votes: dict[str, tuple[Sequence[Candidate], np.ndarray, int]] = dataclasses.field(
        default_factory=dict
    )
    """For each of its names: the candidates, the sum of their logits, and how many were summed."""
    pronoun: str | None = None
    """Either "he" or "she", once a pronoun has surely called it so."""

    @property
    def name(self) -> Words:
        return () if self.main.kind == REFERENCE else words_of(self.main.words)

    def link(self) -> Link | None:
        """The likeliest link of any of its names but the shortened ones, the longest one first."""
        links = {
            name: link
            for name, (candidates, logits, count) in self.votes.items()
            if likeness(words_of(name), self.name) != PART
            and (link := best_link(candidates, logits / count))
        }
        others = max(links.values(), key=lambda link: link.probability, default=None)
        return links.get(self.main.words, others)


def best_link(candidates: Sequence[Candidate], logits: np.ndarray) -> Link | None:
    """The logits are against 0 for "none of them"."""
    own = logits.tolist()
    if (best := max(own)) <= 0:
        return None
    return Link(candidates[own.index(best)], math.exp(best - _log_total(own)))


def _log_total(logits: Sequence[float]) -> float:
    """log(1 + Σ exp). NumPy is slower on so few."""
    top = max([0.0, *logits])
    return top + math.log(math.exp(-top) + sum(math.exp(logit - top) for logit in logits))


class Entities:
    """Takes the mentions in the order of the text."""

    def __init__(self) -> None:
        self._by_name = OrderedDict[Words, Entity]()
        self._by_short_form = OrderedDict[Words, Entity]()
        self._latest: OrderedDict[Entity, np.ndarray] = OrderedDict()

    def add(
        self,
        mention: Mention,
        earlier: Sequence[tuple[Mention, float]],
        vectors: tuple[np.ndarray, np.ndarray],
        vote: Vote | None,
    ) -> None:
        """`earlier` are the window's mentions before it, each with the logit that it is the same.

        `vectors` are what it seeks and offers.
        """
        chances: dict[Entity, float] = defaultdict(float)
        total = _log_total([logit for _, logit in earlier])
        for other, logit in earlier:
            assert other.entity
            chances[other.entity] += 0.0 if other.is_quiet else math.exp(logit - total)
        if mention.kind == REFERENCE:
            found = self._referred(mention, chances, math.exp(-total), vectors[0])
        else:
            found = self._named(mention, chances, vote)
        entity = mention.entity = found or Entity(mention)
        if mention.kind != REFERENCE:
            self._note_name(entity, mention)
            self.count(mention, vote)
        if mention.kind != TERM and (mention.kind != REFERENCE or not entity.name):
            self._latest[entity] = vectors[1].copy()
        if entity in self._latest:
            self._latest.move_to_end(entity)
        if len(self._latest) > _REMEMBERED:
            self._latest.popitem(last=False)

    def count(self, mention: Mention, vote: Vote | None) -> None:
        """Adds the vote to those of the mention's entity."""
        if vote and mention.entity:
            votes, (candidates, logits) = mention.entity.votes, vote
            known, total, count = votes.get(mention.words, (candidates, 0.0, 0))
            if known == candidates:  # An update of the KB may have come between.
                votes[mention.words] = candidates, total + logits, count + 1

    def _referred(
        self, mention: Mention, chances: dict[Entity, float], none: float, seeks: np.ndarray
    ) -> Entity | None:
        """One entity is not both "he" and "she"."""
        pronoun = _PRONOUNS.get(mention.words.lower())

        def fits(entity: Entity) -> bool:
            return not pronoun or entity.pronoun in (None, pronoun)

        near = {entity: chance for entity, chance in chances.items() if fits(entity)}
        best = max(near, key=near.__getitem__, default=None)
        if best and near[best] > none:
            mention.certainty = near[best] / sum(near.values())
            if pronoun and near[best] > _UNALIKE:
                best.pronoun = pronoun
            return best
        beyond = [e for e in reversed(self._latest) if e not in chances and fits(e)]
        scores = [self._latest[e] @ seeks - math.log1p(rank) for rank, e in enumerate(beyond)]
        return beyond[int(np.argmax(scores))] if scores and max(scores) > 0 else None

    def _named(
        self, mention: Mention, chances: dict[Entity, float], vote: Vote | None
    ) -> Entity | None:
        name = words_of(mention.words)
        namesake = self._by_name.get(name)
        if mention.kind == TERM or (namesake and len(name) > 1):
            return namesake

        def is_other(entity: Entity) -> bool:
            """Whether the KB knows the two names as two entities."""
            links = filter(None, [best_link(*vote), entity.link()] if vote else [])
            return len({c.entity for c, _ in links if c.spelling.is_exact}) == 2

        ranked = sorted(chances, key=chances.__getitem__, reverse=True)
        for entity in (e for e in ranked if chances[e] > _ALIKE and e.name):
            is_short = len(name) == 1 or not is_other(entity)
            if is_short and likeness(name, entity.name) != UNLIKE:
                return entity
        if namesake:
            return namesake
        full = self._by_short_form.get(name) or self._by_short_form.get(("".join(name),))
        if full and full not in chances and mention.kind == full.main.kind:
            return full
        best = next((e for e in ranked[:1] if chances[e] > (_UNALIKE if e.name else 0.5)), None)
        return best if best and not is_other(best) else None

    def _note_name(self, entity: Entity, mention: Mention) -> None:
        name = words_of(mention.words)
        if len(name) > len(entity.name):
            entity.main = mention
        _remember(self._by_name, [name], entity)
        if len(name) > 1 and mention.kind != TERM:
            short: list[Words] = [(own,) for own in acronyms(name) if mention.kind != PERSON]
            short += [name[:1]] * (mention.kind in (PERSON, ORGANIZATION))
            short += [name[-1:]] * (mention.kind == PERSON)
            _remember(self._by_short_form, short if mention.kind != PLACE else [], entity)


def _remember(latest: OrderedDict[Words, Entity], names: Sequence[Words], entity: Entity) -> None:
    for name in names:
        latest[name] = entity
        latest.move_to_end(name)
        if len(latest) > _NAMES:
            latest.popitem(last=False)
