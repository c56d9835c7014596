"""Scoring a trained BED on a corpus, from raw text."""

from collections.abc import Iterator, Sequence
from typing import Any

from tqdm import tqdm

from bed_jax.predictor import Predictor, Reading
from factlink_core.corpus import Document
from factlink_core.metrics import Counts
from factlink_core.scoring import score_corpus


def evaluate(
    predictor: Predictor,
    gold: Sequence[Document],
    train: Sequence[Document] | None,
    min_score: float,
) -> dict[str, Any]:
    """The report of `factlink eval`. The model is given the texts alone."""
    reachable: list[set[str]] = []

    def read() -> Iterator[tuple[Document, list[Reading]]]:
        for document in tqdm(gold, unit="text", leave=False, disable=None):
            bare = Document(document.id, document.text)
            readings = list(predictor.read(bare))
            reachable.append({e.id for r in readings for e in r.sentence.candidates.entities})
            yield bare, readings

    predicted = [document.facts for document in predictor.predict(read(), min_score)]
    report = score_corpus(gold, predicted, train, predictor.kb)
    pairs = list(zip(gold, reachable, strict=True))
    within = ((d.facts, {f for f in d.facts if {f[0], f[2]} <= ids}) for d, ids in pairs)
    return report | {
        "candidate_recall": Counts.of((d.entities, ids) for d, ids in pairs).recall,
        "candidate_triple_recall": Counts.of(within).recall,
        "threshold": min_score,
    }
