"""Finding a batch's triples with the decoder."""

import functools
import logging
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from bed_jax.batches import Sentence
from bed_jax.deciding import Found
from bed_jax.inference import EntityVectors, stand_ins
from bed_jax.sequence.decoding import decode
from bed_jax.trained import TrainedBed
from factlink_core.kb.entries import Entry
from factlink_core.nn import profiling

logger = logging.getLogger(__name__)

MAX_TRIPLES = 64
"""Where the decoder is stopped if it has not written END for a passage."""


class SequenceDecider:
    def __init__(self, trained: TrainedBed, relations: Sequence[Entry]) -> None:
        """A triple of a relation that is not among `relations` is left out."""
        self.params, self._config = jax.device_put(trained.params), trained.config
        self._vectors = EntityVectors(trained, self.params)
        self._decode = profiling.jit(
            "decode", functools.partial(decode, trained.model, MAX_TRIPLES)
        )
        numbers = {relation.id: number for number, relation in enumerate(relations)}
        self._numbers = [numbers.get(id_) for id_ in trained.relations]

    def use(self, params: Any) -> None:
        self.params = params
        self._vectors.use(params)

    def warm_up(self) -> None:
        for sentences in stand_ins(self._config):
            self(sentences, 1, False)

    def __call__(
        self, sentences: Sequence[Sentence], min_score: float, new_entities: bool
    ) -> list[list[Found]]:
        batch, h_e = self._vectors.batch(sentences)
        identity = np.full(batch.entity.shape, -1, np.int32)
        for row, sentence in enumerate(sentences):
            ids = [entity.id for entity in sentence.candidates.entities]
            identity[row, : len(ids)] = [ids.index(id_) for id_ in ids]
        decoded = jax.device_get(self._decode(self.params, batch, h_e, identity))
        found: list[list[Found]] = [[] for _ in sentences]
        for own, count, triples, scores in zip(found, *decoded, strict=False):
            if count == MAX_TRIPLES == len(np.unique(triples, axis=0)):
                logger.warning("Only %d facts of a sentence are read.", MAX_TRIPLES)
            for (head, label, tail), score in zip(triples[:count].tolist(), scores, strict=False):
                if (relation := self._numbers[label]) is not None:
                    own.append(Found(head, relation, tail, float(score)))
        return found
