"""Scoring a model on a corpus, from raw text."""

from collections.abc import Iterator, Sequence
from typing import Any

from tqdm import tqdm

from factlink.extractor import Extractor
from factlink_core.corpus.documents import Document
from factlink_core.corpus.scoring import score_corpus
from factlink_core.extraction import FindsCandidates
from factlink_core.metrics import Counts


def evaluate(
    extractor: Extractor,
    gold: Sequence[Document],
    train: Sequence[Document] | None = None,
    min_score: float | None = None,
) -> dict[str, Any]:
    """The report of `factlink eval`. The model is given the texts alone."""

    def texts() -> Iterator[Document]:
        return (Document(d.id, d.text) for d in tqdm(gold, unit="text", leave=False, disable=None))

    min_score = extractor.threshold if min_score is None else min_score
    predicted = [document.facts for document in extractor.extract(texts(), min_score)]
    report = score_corpus(gold, predicted, train, extractor.kb)
    if isinstance(extractor.model, FindsCandidates):
        pairs = list(zip(gold, extractor.model.candidates(texts()), strict=True))
        within = ((d.facts, {f for f in d.facts if {f[0], f[2]} <= ids}) for d, ids in pairs)
        report["candidate_recall"] = Counts.of((d.entities, ids) for d, ids in pairs).recall
        report["candidate_triple_recall"] = Counts.of(within).recall
    return report | {"threshold": min_score}
