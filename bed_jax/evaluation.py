"""Scoring a trained BED on a corpus, from raw text."""

from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from bed_jax.predictor import Predictor, Reading
from factlink_core.corpus.documents import Document
from factlink_core.corpus.scoring import score_corpus
from factlink_core.metrics import Counts


def evaluate(
    predictor: Predictor,
    gold: Sequence[Document],
    train: Sequence[Document] | None,
    min_score: float,
    *,
    new_entities: bool = False,
) -> dict[str, Any]:
    """The report of `factlink eval`. The model is given the texts alone."""
    reachable: list[set[str]] = [set()]

    def note(item: Reading | Document) -> None:
        if isinstance(item, Reading):
            reachable[-1].update(entity.id for entity in item.sentence.candidates.entities)
        else:
            reachable.append(set())

    bare = (Document(d.id, d.text) for d in tqdm(gold, unit="text", leave=False, disable=None))
    found = predictor.extract(bare, min_score, new_entities=new_entities, on_read=note)
    predicted = [document.facts for document in found]
    report = score_corpus(gold, predicted, train, predictor.kb)
    pairs = list(zip(gold, reachable[:-1], strict=True))
    within = ((d.facts, {f for f in d.facts if {f[0], f[2]} <= ids}) for d, ids in pairs)
    return report | {
        "candidate_recall": Counts.of((d.entities, ids) for d, ids in pairs).recall,
        "candidate_triple_recall": Counts.of(within).recall,
        "threshold": min_score,
    }
