"""Precision, recall and F1 of facts. A fact counts once in a document, and spans do not count."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from typing import Any, Self

import numpy as np

from factlink_core.corpus.documents import Document, Key, Value


@dataclasses.dataclass(frozen=True)
class Counts:
    correct: int = 0
    predicted: int = 0
    gold: int = 0

    @classmethod
    def of(cls, pairs: Iterable[tuple[Set[Hashable], Set[Hashable]]]) -> Self:
        """Sums over pairs of a gold set and a predicted set."""
        rows = [(len(gold & predicted), len(predicted), len(gold)) for gold, predicted in pairs]
        return cls(*map(sum, zip(*rows, strict=True)))

    @property
    def precision(self) -> float:
        return self.correct / max(1, self.predicted)

    @property
    def recall(self) -> float:
        return self.correct / max(1, self.gold)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(1, self.predicted + self.gold)

    def to_dict(self) -> dict[str, float]:
        rates = {"precision": self.precision, "recall": self.recall, "f1": self.f1}
        return rates | dataclasses.asdict(self)


def score_facts(
    gold: Sequence[Set[Key]], predicted: Sequence[Set[Key]], seen: Set[Key] | None = None
) -> dict[str, Any]:
    """Scores documents' facts. With `seen`, the training facts, those are also scored apart."""
    pairs = list(zip(gold, predicted, strict=True))
    relations = _grouped(pairs, lambda fact: fact[1])
    in_gold = [counts for counts in relations.values() if counts.gold]
    report: dict[str, Any] = {
        **Counts.of(pairs).to_dict(),
        "documents": len(pairs),
        "macro": {
            name: sum(getattr(counts, name) for counts in in_gold) / max(1, len(in_gold))
            for name in ("precision", "recall", "f1")
        },
        "entities": Counts.of((_entities(g), _entities(p)) for g, p in pairs).to_dict(),
        "pairs": Counts.of((_pairs(g), _pairs(p)) for g, p in pairs).to_dict(),
    }
    by_kind = _grouped(pairs, lambda fact: "values" if isinstance(fact[2], Value) else "entities")
    if "values" in by_kind:
        report["values"] = by_kind["values"].to_dict()
    if seen is not None:
        groups = _grouped(pairs, lambda fact: "seen" if fact in seen else "unseen")
        report |= {name: groups.get(name, Counts()).to_dict() for name in ("seen", "unseen")}
    return report | {"relations": {name: relations[name].to_dict() for name in sorted(relations)}}


def counts_at(gold: Sequence[Document], predicted: Sequence[Document], threshold: float) -> Counts:
    """Of the facts whose score reaches `threshold`."""
    kept = [is_right for score, is_right in _outcomes(gold, predicted) if score >= threshold]
    return Counts(sum(kept), len(kept), sum(len(document.keys) for document in gold))


def best_threshold(
    gold: Sequence[Document], predicted: Sequence[Document], min_precision: float = 0.0
) -> tuple[float, Counts]:
    """The lowest score to keep for the highest F1 of facts, and the counts there."""
    scores, is_right = np.array(list(_outcomes(gold, predicted))).reshape(-1, 2).T
    return search_threshold(scores, is_right > 0, sum(len(d.keys) for d in gold), min_precision)


def ranked(scores: np.ndarray, is_right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score from the top, and how many right answers and answers reach it."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    return scores[order][ends], is_right[order].cumsum()[ends], ends + 1


def search_threshold(
    scores: np.ndarray, is_right: np.ndarray, gold: int, min_precision: float = 0.0
) -> tuple[float, Counts]:
    """The threshold with the highest F1, and the counts there. With no right answer, it is 0.

    Precision comes first, until it reaches `min_precision`. The threshold lies halfway to the next
    score down: on a small dev split, the lowest right score can be far above every wrong one.
    """
    if not is_right.any():
        return 0.0, Counts(gold=gold)
    levels, correct, kept = ranked(scores, is_right)
    best = np.lexsort((-correct / (kept + gold), -np.minimum(correct / kept, min_precision)))[0]
    halfway = (levels + np.append(levels[1:], 0)) / 2
    return float(halfway[best]), Counts(int(correct[best]), int(kept[best]), gold)


def calibration_error(gold: Sequence[Document], predicted: Sequence[Document]) -> float:
    """The mean gap between score and precision, over ten bins of equal width, by their size."""
    gaps, count = [0.0] * 10, 0
    for score, is_right in _outcomes(gold, predicted):
        gaps[min(int(10 * score), 9)] += score - is_right
        count += 1
    return sum(map(abs, gaps)) / max(1, count)


def _outcomes(
    gold: Sequence[Document], predicted: Sequence[Document]
) -> Iterator[tuple[float, bool]]:
    """Each predicted fact's highest score in its document, and whether it is right."""
    for truth, guess in zip(gold, predicted, strict=True):
        facts = truth.keys
        rising = sorted(guess.triples, key=lambda triple: triple.score or 0.0)
        for fact, score in {triple.key: triple.score or 0.0 for triple in rising}.items():
            yield score, fact in facts


def _grouped(
    pairs: Iterable[tuple[Set[Key], Set[Key]]], group_of: Callable[[Key], str]
) -> dict[str, Counts]:
    groups = defaultdict(list)
    for gold, predicted in pairs:
        for fact in gold | predicted:
            groups[group_of(fact)].append((gold & {fact}, predicted & {fact}))
    return {name: Counts.of(members) for name, members in groups.items()}


def _entities(facts: Set[Key]) -> set[str]:
    return {end for fact in facts for end in fact[::2] if isinstance(end, str)}


def _pairs(facts: Set[Key]) -> set[tuple[str, str | Value]]:
    return {(head, tail) for head, _, tail in facts}
