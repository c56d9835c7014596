"""A name's candidates for training: with namesakes, strangers and misspellings put in."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from factlink_core.kb.store import KnowledgeBase
from reader_jax.linking.candidates import Candidate, CandidateFinder
from reader_jax.training.lessons import Lesson
from reader_jax.training.locating import Labelled

CANDIDATES = 6
_ABSENT, _MISSPELT, _BLANK = 0.12, 0.06, 0.1
_NAMESAKES, _BY_PRIOR = 0.3, 0.04
_TITLE_CASE = 0.25
"""How often a term's entity is spelt with capitals, as many vocabularies spell theirs."""
_STRANGER = 0.22
"""How often a name of one word is left with namesakes alone. A longer one is so half as often."""


class LinkChoices:
    def __init__(self, kb: KnowledgeBase, lessons: Sequence[Lesson]) -> None:
        self._kb, self._finder = kb, CandidateFinder(kb)
        alike: dict[int, dict[str, None]] = defaultdict(dict)
        for mention in (m for lesson in lessons for m in lesson.mentions if m.name and m.entity):
            alike[mention.kind][mention.entity or ""] = None
        self._alike = {kind: list(ids) for kind, ids in alike.items()}

    def draw(
        self, mention: Labelled, rng: np.random.Generator, is_lower: bool
    ) -> tuple[list[Candidate], int]:
        """The candidates, and the number of the right one. That is `CANDIDATES` for none."""
        name = mention.name.lower() if is_lower else mention.name
        if rng.random() < _MISSPELT and len(name) > 8:
            name = _misspelt(name, rng)
        without = (mention.entity or "",) if rng.random() < _ABSENT else ()
        found = self._finder.of_kind(name, mention.kind, without)
        right = [c for c in found if c.entity == mention.entity]
        wrong = [c for c in found if c.entity != mention.entity]
        if right and name.islower() and rng.random() < _TITLE_CASE:
            right = [c._replace(spelling=c.spelling._replace(differs_in_case=True)) for c in right]
        if right:
            luck, own = rng.random(), right[0]
            if luck < _BY_PRIOR:
                right = [own._replace(prominence=(1 + own.prominence) * int(rng.integers(3, 100)))]
                wrong = [own._replace(entity=""), *wrong]
            elif luck < _NAMESAKES:
                others = (self._namesake(own, mention, rng) for _ in range(rng.integers(1, 4)))
                wrong = [*others, *wrong]
            elif luck < _NAMESAKES + _STRANGER / (1 + (" " in name)):
                other = self._namesake(own, mention, rng)
                if other.description and not _shared(own, other):
                    # As often undescribed as a right one, or that would come to vouch for a link.
                    description = own.description and other.description
                    right, wrong = [], [other._replace(description=description), *wrong]
        chosen = (right + wrong)[:CANDIDATES]
        chosen = [c._replace(description="") if rng.random() < _BLANK else c for c in chosen]
        return chosen, 0 if right else CANDIDATES

    def _namesake(self, own: Candidate, mention: Labelled, rng: np.random.Generator) -> Candidate:
        """The same name, with the description of another entity, mostly of its kind."""
        kinds = [mention.kind] if rng.random() < 0.6 else list(self._alike)
        others = self._alike[kinds[rng.integers(len(kinds))]]
        return own._replace(
            entity="", description=self._kb.description_of(others[rng.integers(len(others))])
        )


def _shared(one: Candidate, other: Candidate) -> bool:
    return any(len(word) > 3 and word in other.description for word in one.description.split())


def _misspelt(name: str, rng: np.random.Generator) -> str:
    """With a letter left out, doubled, swapped or added, or as a plural."""
    at = int(rng.integers(1, len(name) - 1))
    before, this, after = name[:at], name[at], name[at + 1 :]
    letter = "aeinorstl"[rng.integers(9)]
    ways = (
        before + after,
        before + this * 2 + after,
        before + after[0] + this + after[1:],
        name + letter,
        name + "s",
    )
    return ways[rng.integers(len(ways))]
