"""Scores of classified pairs: SemEval's official one, or held-out ones by sentence and by pair."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int

from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.semeval import OTHER, is_semeval, official_score
from factlink_core.metrics import Counts, ranked, search_threshold


class Results(NamedTuple):
    """A model's answers beside the gold labels. It has no score for a relation it never saw."""

    relations: list[str]
    gold: Bool[np.ndarray, "example relation"]
    scores: Float[np.ndarray, "example relation"]
    chosen: Bool[np.ndarray, "example relation"]
    group: Int[np.ndarray, " example"]
    """The number of the example's entity pair."""

    @classmethod
    def of(
        cls, pairs: Sequence[Pair], relations: list[str], scores: np.ndarray, chosen: np.ndarray
    ) -> Self:
        unseen = sorted({r for pair in pairs for r in pair.relations}.difference(relations))
        widen, relations = ((0, 0), (0, len(unseen))), relations + unseen
        numbers: dict[tuple[str, str], int] = {}
        return cls(
            relations,
            np.array([[relation in pair.relations for relation in relations] for pair in pairs]),
            np.pad(scores, widen, constant_values=-np.inf),
            np.pad(chosen, widen),
            np.array([numbers.setdefault(pair.key, len(numbers)) for pair in pairs]),
        )

    def subset(self, rows: np.ndarray) -> "Results":
        return Results(self.relations, *(array[rows] for array in self[1:]))

    def by_entity_pair(self) -> "Results":
        """Each pair once, with the highest score of its sentences for each relation."""
        order = np.argsort(self.group, kind="stable")
        groups, starts = np.unique(self.group[order], return_index=True)
        gold, scores, chosen = (np.maximum.reduceat(a[order], starts) for a in self[1:4])
        return Results(self.relations, gold, scores, chosen, groups)

    @property
    def counts(self) -> Counts:
        gold, chosen = self.gold, self.chosen
        return Counts(int((gold & chosen).sum()), int(chosen.sum()), int(gold.sum()))

    def curve(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Precision, recall and the lowest score kept, at each distinct score from the top."""
        scored = np.isfinite(self.scores)
        scores, correct, kept = ranked(self.scores[scored], self.gold[scored])
        return correct / kept, correct / max(1, self.gold.sum()), scores

    def best_threshold(self) -> float:
        """The value that scores must be above for the highest micro F1."""
        scored = np.isfinite(self.scores)
        return search_threshold(self.scores[scored], self.gold[scored], int(self.gold.sum()))[0]


def report(results: Results) -> dict[str, Any]:
    """The official score for SemEval's labels, and the held-out scores for any others."""
    if is_semeval(results.relations):
        names = np.array([*results.relations, OTHER])
        best = np.where(results.chosen, results.scores, -np.inf).argmax(axis=1)
        gold = names[np.where(results.gold.any(axis=1), results.gold.argmax(axis=1), -1)]
        predicted = names[np.where(results.chosen.any(axis=1), best, -1)]
        return official_score(gold.tolist(), predicted.tolist())
    return _held_out(results) | {
        "examples": len(results.gold),
        "entity_pairs": _held_out(results.by_entity_pair()),
    }


def _held_out(results: Results) -> dict[str, Any]:
    """Micro scores without NA. The area under the curve is average precision."""
    precision, recall, _ = results.curve()
    return results.counts.to_dict() | {"pr_area": float(precision @ np.diff(recall, prepend=0))}
