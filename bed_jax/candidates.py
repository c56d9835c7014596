"""The candidates of a passage: its best matches, each an entity tied to a mention."""

import dataclasses
import functools
import math
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from bed_jax.matching import FEATURES, Matcher
from bed_jax.mentions import FUNCTION_WORDS, Mention
from bed_jax.ranker import Ranker
from factlink_core.entries import Entry
from factlink_core.kb import KnowledgeBase
from factlink_core.text import Passage, fold, name_key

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

    def subset(self, rows: Sequence[int]) -> "Candidates":
        entities = tuple(self.entities[row] for row in rows)
        return Candidates(entities, self.mentions[rows], self.evidence[rows])


class CandidateFinder:
    def __init__(
        self, kb: KnowledgeBase, matcher: Matcher, ranker: Ranker, *, limit: int, repeats: bool
    ) -> None:
        """With `repeats`, an entity is a candidate at each of its mentions, not only its best."""
        self._matcher, self._ranker, self._limit, self._repeats = matcher, ranker, limit, repeats
        self._kb, self._revision = kb, -1
        self._entity = functools.lru_cache(maxsize=1 << 16)(kb.__getitem__)

    def __call__(self, passage: Passage) -> Candidates:
        with self._kb.snapshot() as revision:
            if revision != self._revision:
                self._revision = revision
                self._matcher.forget()
                self._entity.cache_clear()
            return self._find(passage)

    def _find(self, passage: Passage) -> Candidates:
        matches, features = self._matcher(passage)
        log_odds = self._ranker(features)
        places: dict[str, list[Mention]] = {}
        kept: list[int] = []
        for index in np.argsort(-log_odds, kind="stable").tolist():
            entity, (start, end), _ = matches[index]
            earlier = places.setdefault(entity, [])
            if not any(not self._repeats or (a < end and start < b) for a, b in earlier):
                earlier.append((start, end))
                kept.append(index)
                if len(kept) == self._limit:
                    break

        best = [matches[index] for index in kept]
        entities = tuple(
            NewEntity(id_, " ".join(passage.text(*mention).split()))
            if is_new
            else self._entity(id_)
            for id_, mention, is_new in best
        )
        mentions = [match.mention for match in best]
        folded = [fold(word) for word in passage.words]
        present = set(folded) - FUNCTION_WORDS
        overlap = [
            math.log1p(len((_words(entity.description) & present).difference(folded[start:end])))
            for entity, (start, end) in zip(entities, mentions, strict=True)
        ]
        evidence = np.column_stack([features[kept], log_odds[kept], overlap])
        return Candidates(
            entities, np.array(mentions, np.int16).reshape(-1, 2), evidence.astype(np.float16)
        )


@functools.lru_cache(maxsize=1 << 16)
def _words(description: str) -> frozenset[str]:
    return frozenset(name_key(description).split())
