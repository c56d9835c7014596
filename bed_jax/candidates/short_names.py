"""A later "Curie" stands for the "Marie Curie" that the document has named."""

from collections import defaultdict

import numpy as np

from bed_jax.candidates.finder import EVIDENCE, LOG_ODDS, Candidates, NewEntity
from bed_jax.candidates.mentions import FUNCTION_WORDS
from factlink_core.kb.entries import Entry
from factlink_core.text.passages import Mention, Passage, fold

_EXACT, _IS_NAME, _FOUND, _INSIDE_FOUND, _INSIDE_EXACT = map(
    EVIDENCE.index, ("exact", "is_name", "found", "inside_found", "inside_exact")
)
_NAMESAKES, _FULL_NAMES = 3, 3
"""How many entities are kept for a full name, and how many full names for a last word."""


class ShortNames:
    """The full names of one document so far, by their last word."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._named: dict[str, dict[str, list[tuple[Entry, np.ndarray]]]] = defaultdict(dict)

    def resolve(self, passage: Passage, candidates: Candidates) -> Candidates:
        """The candidates with those of earlier full names, and then notes the passage's own.

        At a short name, they replace all but the entities that have it as their whole name. Between
        those, as between a George Washington and Washington, the model chooses.
        """
        rows = defaultdict(list)
        for row, (start, end) in enumerate(candidates.mentions.tolist()):
            if not candidates.evidence[row, _INSIDE_EXACT]:
                rows[start, end].append(row)
        resolved = self._with_earlier(passage, candidates, rows)
        for mention, own in rows.items():
            self._note(passage, candidates, mention, own)
        return resolved

    def _with_earlier(
        self, passage: Passage, candidates: Candidates, rows: dict[Mention, list[int]]
    ) -> Candidates:
        added: list[tuple[Entry, Mention, np.ndarray]] = []
        replaced = set()
        for (start, end), own in rows.items():
            word = passage.words[start]
            is_alone = end - start == 1 and candidates.evidence[own[0], _FOUND]
            if not is_alone or fold(word) not in self._named:
                continue
            earlier = {
                entity.id: (entity, (start, end), evidence)
                for named in self._named[fold(word)].values()
                for entity, evidence in named
            }
            added += earlier.values()
            # A new name, such as "Professor Einstein", may be a known one with a title.
            is_new = all(isinstance(entity, NewEntity) for entity, _, _ in earlier.values())
            kept_if = [_EXACT] if is_new else [_EXACT, _IS_NAME]
            replaced |= {
                row
                for row in own
                if candidates.entities[row].id in earlier
                or not candidates.evidence[row, kept_if].all()
            }
        if not added:
            return candidates
        kept = candidates.subset([r for r in range(len(candidates.entities)) if r not in replaced])
        entities, mentions, evidence = zip(*added, strict=True)
        joined = Candidates(
            entities + kept.entities,
            np.vstack([np.array(mentions, np.int16), kept.mentions]),
            np.vstack([*evidence, kept.evidence]),
        )
        best_first = np.argsort(-joined.evidence[:, LOG_ODDS], kind="stable")
        return joined.subset(best_first[: self._limit].tolist())

    def _note(
        self, passage: Passage, candidates: Candidates, mention: Mention, own: list[int]
    ) -> None:
        """A name such as "Bank of England" does not go by its last word."""
        words = passage.words[slice(*mention)]
        is_plain = words[0][0].isupper() and words[-1][0].isupper() and len(words) > 1
        if not is_plain or FUNCTION_WORDS.intersection(words):
            return
        rows = [row for row in own if candidates.evidence[row, _EXACT]][:_NAMESAKES] or [
            row
            for row in own
            if isinstance(candidates.entities[row], NewEntity)
            and not candidates.evidence[row, _INSIDE_FOUND]
        ]
        if rows:
            named, full = self._named[fold(words[-1])], " ".join(words)
            named.pop(full, None)
            named[full] = [(candidates.entities[r], candidates.evidence[r].copy()) for r in rows]
            if len(named) > _FULL_NAMES:
                del named[next(iter(named))]
