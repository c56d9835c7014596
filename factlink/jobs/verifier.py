"""An extractor proposes a triple, and Att-CapNet must find its relation too."""

import dataclasses
import logging
from collections.abc import Iterable, Iterator, Set
from pathlib import Path

import numpy as np
from jaxtyping import Bool

from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.data.pairs import Pair
from capsnet_jax.predictor import Predictor
from factlink_core.corpus.documents import Document, Triple
from factlink_core.errors import FactlinkError
from factlink_core.nn.batching import chunked
from factlink_core.text.sentences import InAName, around, split_sentences

logger = logging.getLogger(__name__)

_CHUNK = 512
_CONTEXT = 1000
"""The most characters of a sentence that are read on each side of the two mentions."""


class Verifier:
    def __init__(
        self, checkpoint: Path, relations: Set[str], in_a_name: InAName | None = None
    ) -> None:
        trained = TrainedCapsNet.load(checkpoint)
        self._predictor, self._in_a_name = Predictor(trained), in_a_name
        self._columns = {id_: n for n, id_ in enumerate(trained.relations)}
        if not (shared := relations & self._columns.keys()):
            raise FactlinkError(
                f"{checkpoint}: it has none of the model's relations, so it can verify nothing. "
                "Train it on a corpus with the same relation ids."
            )
        logger.info(
            "Verifier: %s, for %d of %d relations.", checkpoint, len(shared), len(relations)
        )

    def warm_up(self) -> None:
        self._predictor.warm_up()

    def __call__(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Each with the triples that it agrees with, and those of relations that it lacks."""
        for chunk in chunked(documents, _CHUNK, lambda document: len(document.triples) + 1):
            pairs = [pair for document in chunk for pair in _pairs(document, self._in_a_name)]
            chosen = iter(self._predictor.decide(self._predictor.score(pairs)))
            for document in chunk:
                rows = zip(document.triples, chosen, strict=False)
                kept = tuple(triple for triple, row in rows if self._agrees(triple, row))
                yield dataclasses.replace(document, triples=kept)

    def _agrees(self, triple: Triple, chosen: Bool[np.ndarray, " relation"]) -> bool:
        return triple.relation not in self._columns or bool(chosen[self._columns[triple.relation]])


def _pairs(document: Document, in_a_name: InAName | None) -> Iterator[Pair]:
    """Each triple in the sentences from its first mention to its last."""
    if not document.triples:
        return
    text = document.readable
    edges = [start for start, _ in split_sentences(text, in_a_name)] + [len(text)]
    for triple in document.triples:
        assert triple.head_span and triple.tail_span
        places = triple.head_span + triple.tail_span
        start, end = around(edges, min(places), max(places), _CONTEXT)
        head, tail = ((a - start, b - start) for a, b in (triple.head_span, triple.tail_span))
        yield Pair(text[start:end], head, tail)
