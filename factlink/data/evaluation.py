"""Scoring a model, or its output, on a corpus."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from factlink_core.corpus.documents import Document, Triple
from factlink_core.corpus.scoring import score_corpus
from factlink_core.extraction import FindsCandidates
from factlink_core.kb.store import KnowledgeBase
from factlink_core.metrics import Counts
from reader_jax.text.values import read_date, read_quantity

if TYPE_CHECKING:
    from factlink.extractor import Extractor

_ISO = re.compile(r"\d{4}(-(0[1-9]|1[0-2])(-\d\d)?)?")


def evaluate(
    extractor: "Extractor",
    gold: Sequence[Document],
    train: Sequence[Document] | None = None,
    min_score: float | None = None,
) -> dict[str, Any]:
    """The report of `factlink eval`. The model is given the texts alone."""

    def texts() -> Iterator[Document]:
        return (Document(d.id, d.text) for d in tqdm(gold, unit="text", leave=False, disable=None))

    min_score = extractor.threshold if min_score is None else min_score
    report = score(gold, list(extractor.extract(texts(), min_score)), train, extractor.kb)
    if isinstance(extractor.model, FindsCandidates):
        pairs = list(zip(gold, extractor.model.candidates(texts()), strict=True))
        within = ((d.keys, d.within(ids).keys) for d, ids in pairs)
        report["candidate_recall"] = Counts.of((d.entities, ids) for d, ids in pairs).recall
        report["candidate_triple_recall"] = Counts.of(within).recall
    return report | {"threshold": min_score}


def score(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    train: Sequence[Document] | None,
    kb: KnowledgeBase | None,
) -> dict[str, Any]:
    """The report of `factlink score`. "4 May 1961" is the same date as 1961-05-04."""
    return score_corpus(_by_value(gold), _by_value(predicted), train and _by_value(train), kb)


def _by_value(documents: Sequence[Document]) -> list[Document]:
    return [dataclasses.replace(d, triples=tuple(map(_plain, d.triples))) for d in documents]


def _plain(triple: Triple) -> Triple:
    if not (read := {"date": read_date, "quantity": read_quantity}.get(triple.tail_type or "")):
        return triple
    is_iso = triple.tail_type == "date" and _ISO.fullmatch(triple.tail)
    text, kind, unit = (triple.tail, "date", None) if is_iso else read(triple.tail)
    return dataclasses.replace(
        triple, tail=text, tail_type=kind, tail_unit=triple.tail_unit or unit
    )
