"""The candidates of a passage: its best matches, each an entity tied to a mention."""

import dataclasses
import functools
import math
from collections.abc import Sequence, Set

import numpy as np
from jaxtyping import Float, Int

from bed_jax.candidates.lexicon import Lexicon
from bed_jax.candidates.matching import FEATURES, Matcher
from bed_jax.candidates.mentions import FUNCTION_WORDS, make_finder
from bed_jax.candidates.ranker import Ranker
from bed_jax.config import BedConfig
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import Mention, Passage, fold, name_key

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
        self,
        kb: KnowledgeBase,
        matcher: Matcher,
        ranker: Ranker,
        *,
        limit: int,
        repeats: bool,
        min_odds: float = 0.0,
    ) -> None:
        """With `repeats`, an entity is a candidate at each of its mentions, not only its best."""
        self._matcher, self._ranker, self._limit, self._repeats = matcher, ranker, limit, repeats
        self._lowest = math.log(min_odds) if min_odds else -math.inf
        self.kb, self._revision = kb, -1
        self._entity = functools.lru_cache(maxsize=1 << 15)(self._read_entity)

    def __call__(self, passage: Passage) -> Candidates:
        with self.kb.snapshot() as revision:
            if revision != self._revision:
                self._revision = revision
                self._matcher.forget()
                self._entity.cache_clear()
            return self._find(passage)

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
                entity, description = self._entity(id_)
                shared = present.intersection(description)
            entities.append(entity)
            mentions += start, end
            overlap.append(math.log1p(len(shared.difference(folded[start:end]))) if shared else 0)
        evidence = np.column_stack([matches.features[kept], log_odds[kept], overlap])
        return Candidates(
            tuple(entities),
            np.array(mentions, np.int16).reshape(-1, 2),
            evidence.astype(np.float16),
        )

    def _read_entity(self, id_: str) -> tuple[Entry, list[str]]:
        """The entity without its aliases, and the words of its description."""
        name, description = self.kb.text_of(id_)
        return Entry(id_, name, description), name_key(description).split()


def make_candidate_finder(
    config: BedConfig,
    lexicon: Lexicon,
    ranker: Ranker,
    kb: KnowledgeBase,
    hidden: Set[str] = frozenset(),
) -> CandidateFinder:
    mentions = make_finder(config.mention_finder)
    matcher = Matcher(kb, lexicon, mentions, hidden, adds_new=config.has_new_names)
    return CandidateFinder(
        kb,
        matcher,
        ranker,
        limit=config.candidates,
        repeats=config.tie_mentions,
        min_odds=config.candidate_odds,
    )
