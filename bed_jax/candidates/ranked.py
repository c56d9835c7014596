"""The candidates that a learnt ranker puts first, of all of a passage's matches."""

import functools
import math
from collections.abc import Set

import numpy as np

from bed_jax.candidates.finder import CandidateFinder, Candidates, NewEntity
from bed_jax.candidates.lexicon import Lexicon
from bed_jax.candidates.matching import Matcher
from bed_jax.candidates.mentions import FUNCTION_WORDS, make_finder
from bed_jax.candidates.ranker import Ranker
from bed_jax.config import BedConfig
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import Mention, Passage, fold, name_key


class RankedFinder(CandidateFinder):
    def __init__(
        self,
        kb: KnowledgeBase,
        matcher: Matcher,
        ranker: Ranker,
        *,
        limit: int,
        repeats: bool,
        min_odds: float = 0.0,
        descriptions: bool = True,
    ) -> None:
        """With `repeats`, an entity is a candidate at each of its mentions, not only its best."""
        super().__init__(kb, descriptions)
        self._matcher, self._ranker, self._limit, self._repeats = matcher, ranker, limit, repeats
        self._lowest = math.log(min_odds) if min_odds else -math.inf

    def _forget(self) -> None:
        self._matcher.forget()

    def _find(self, passage: Passage) -> Candidates:
        matches = self._matcher(passage)
        log_odds = self._ranker(matches.features)
        places: dict[str, list[Mention]] = {}
        kept: list[int] = []
        likely = np.count_nonzero(log_odds >= self._lowest)
        for row in np.argsort(-log_odds, kind="stable")[:likely].tolist():
            start, end = mention = matches.mentions[row]
            earlier = places.setdefault(matches.entities[row], [])
            if earlier and (not self._repeats or any(a < end and start < b for a, b in earlier)):
                continue
            earlier.append(mention)
            kept.append(row)
            if len(kept) == self._limit:
                break

        folded = list(map(fold, passage.words))
        present = set(folded) - FUNCTION_WORDS
        entities, mentions, overlap = [], list[int](), []
        for row in kept:
            id_, (start, end) = matches.entities[row], matches.mentions[row]
            if row in matches.new:
                entity: Entry = NewEntity(id_, " ".join(passage.text(start, end).split()))
                shared = set()
            else:
                entity = self._entity(id_)
                shared = present.intersection(_words(entity.description))
            entities.append(entity)
            mentions += start, end
            overlap.append(math.log1p(len(shared.difference(folded[start:end]))) if shared else 0)
        evidence = np.column_stack([matches.features[kept], log_odds[kept], overlap])
        return Candidates(
            tuple(entities),
            np.array(mentions, np.int16).reshape(-1, 2),
            evidence.astype(np.float16),
        )


@functools.lru_cache(maxsize=1 << 15)
def _words(description: str) -> list[str]:
    return name_key(description).split()


def make_ranked_finder(
    config: BedConfig,
    lexicon: Lexicon,
    ranker: Ranker,
    kb: KnowledgeBase,
    hidden: Set[str] = frozenset(),
) -> RankedFinder:
    mentions = make_finder(config.mention_finder)
    matcher = Matcher(kb, lexicon, mentions, hidden, adds_new=config.has_new_names)
    return RankedFinder(
        kb,
        matcher,
        ranker,
        limit=config.candidates,
        repeats=config.tie_mentions,
        min_odds=config.candidate_odds,
        descriptions=config.descriptions,
    )
