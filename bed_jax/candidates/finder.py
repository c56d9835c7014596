"""The candidates of a passage, each an entity tied to a mention, and what every finder shares."""

import abc
import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from bed_jax.candidates.matching import FEATURES
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import Passage

EVIDENCE = (*FEATURES, "log_odds", "description_overlap")
LOG_ODDS, DESCRIPTION_OVERLAP = len(FEATURES), len(FEATURES) + 1


class NewEntity(Entry):
    """A name of the text, taken as an entity that the knowledge base lacks."""


@dataclasses.dataclass(frozen=True, slots=True)
class Candidates:
    """Best first. An entity that the passage names twice may stand here twice."""

    entities: tuple[Entry, ...]
    mentions: Int[np.ndarray, "candidate 2"]
    evidence: Float[np.ndarray, "candidate evidence"]

    @classmethod
    def without_evidence(
        cls, entities: tuple[Entry, ...], mentions: Int[np.ndarray, "candidate 2"]
    ) -> "Candidates":
        shape = len(entities), len(EVIDENCE)
        return cls(entities, mentions, np.broadcast_to(np.float16(0), shape))

    def subset(self, rows: Sequence[int]) -> "Candidates":
        entities = tuple(self.entities[row] for row in rows)
        return Candidates(entities, self.mentions[rows], self.evidence[rows])


class CandidateFinder(abc.ABC):
    def __init__(self, kb: KnowledgeBase, descriptions: bool) -> None:
        self.kb, self._revision = kb, -1
        read = functools.partial(as_candidate, kb, descriptions)
        self._entity = functools.lru_cache(maxsize=1 << 18)(read)

    def __call__(self, passage: Passage) -> Candidates:
        with self.kb.snapshot() as revision:
            if revision != self._revision:
                self._revision = revision
                self._entity.cache_clear()
                self._forget()
            return self._find(passage)

    @abc.abstractmethod
    def _find(self, passage: Passage) -> Candidates:
        """The knowledge base does not change meanwhile."""

    @abc.abstractmethod
    def _forget(self) -> None:
        """For when the knowledge base has changed."""


def as_candidate(kb: KnowledgeBase, descriptions: bool, id_: str) -> Entry:
    """What a model sees of an entity."""
    name, description = kb.text_of(id_)
    return Entry(id_, name, description if descriptions else "")
