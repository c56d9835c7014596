"""The candidates of section 3.1: the entities whose names BM25 finds for the mention spans."""

import functools
import itertools
from collections.abc import Set

import numpy as np

from bed_jax.candidates.finder import CandidateFinder, Candidates
from bed_jax.candidates.mentions import make_finder
from bed_jax.config import BedConfig
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import Mention, Passage, name_key


class Bm25Finder(CandidateFinder):
    """The scores of two queries are on different scales, so the spans take turns.

    Each span's best entity comes first, then each span's second. Within a turn, the score decides.
    """

    def __init__(self, config: BedConfig, kb: KnowledgeBase, hidden: Set[str] = frozenset()):
        """No `hidden` entity is found."""
        super().__init__(kb, config.descriptions)
        self._spans, self._limit = make_finder(config.mention_finder), config.candidates
        self._hidden = hidden
        self._hits = functools.lru_cache(maxsize=1 << 15)(self._search)

    def _forget(self) -> None:
        self._hits.cache_clear()

    def _find(self, passage: Passage) -> Candidates:
        spans = self._spans(passage) if passage.names is None else passage.names
        hits = [(self._hits(name_key(passage.text(*span))), span) for span in sorted(set(spans))]
        best: dict[str, Mention] = {}
        for rank in range(self._limit):
            turn = [(*own[rank], span) for own, span in hits if rank < len(own)]
            for entity, _, span in sorted(turn, key=lambda hit: -hit[1]):
                best.setdefault(entity, span)
            if not turn or len(best) >= self._limit:
                break
        kept = dict(itertools.islice(best.items(), self._limit))
        mentions = np.array(list(kept.values()), np.int16).reshape(-1, 2)
        return Candidates.without_evidence(tuple(map(self._entity, kept)), mentions)

    def _search(self, key: str) -> list[tuple[str, float]]:
        """The best entities, each with the score of its best name or alias."""
        asked = 2 * self._limit
        while True:
            forms, scores = self.kb.similar(key, asked), dict[str, float]()
            for score, form in forms:
                if form.entity not in self._hidden:
                    scores.setdefault(form.entity, score)
            if len(scores) >= self._limit or len(forms) < asked:
                return list(scores.items())[: self._limit]
            asked *= 4
