"""Running the network on one batch of sentences."""

import abc
import functools
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float, Int

from bed_jax.batches import (
    EntityPacker,
    EntityText,
    PackedEntities,
    Sentence,
    Sentences,
    full_batch,
    pad_rows,
    pad_sentences,
    padded_shape,
    stand_ins,
)
from bed_jax.checkpoint import TrainedBed
from bed_jax.encoders import BiEncoder
from bed_jax.model import Bed
from bed_jax.search import decode
from factlink_core.kb.entries import Entry
from factlink_core.nn import profiling

logger = logging.getLogger(__name__)

MAX_TRIPLES = 64
"""Where the decoder is stopped if it has not written END for a passage."""
_FEW_ROWS, _CACHED_VECTORS = 16, 100_000


class Found(NamedTuple):
    """A triple, by the numbers of its candidates and of its relation."""

    head: int
    relation: int
    tail: int
    score: float


class Predictor(abc.ABC):
    """The encoders' half. It remembers each entity's vector by its text."""

    network: type[BiEncoder]

    def __init__(self, trained: TrainedBed, relations: Sequence[Entry]) -> None:
        """Only triples of `relations` come out."""
        self.model: Any = trained.build(self.network)
        self._config = trained.config
        self._pack = EntityPacker(trained.vocabulary, trained.config.entity_tokens)
        self._encode = profiling.jit("entity_encoder", functools.partial(_encode_rows, self.model))
        self.use(jax.device_put(trained.params))

    @abc.abstractmethod
    def __call__(
        self, sentences: Sequence[Sentence], min_score: float, new_entities: bool
    ) -> list[list[Found]]:
        """The triples of each sentence."""

    @abc.abstractmethod
    def warm_up(self) -> None:
        """Compiles for all but the rarest shapes."""

    def use(self, params: Any) -> None:
        """Changes the weights, and keeps the compiled code."""
        self.params, self._known = params, dict[EntityText, np.ndarray]()

    def _vectors(self, texts: Sequence[EntityText]) -> Float[np.ndarray, "text entity"]:
        if len(self._known) > _CACHED_VECTORS:
            self._known.clear()
        fresh = [text for text in dict.fromkeys(texts) if text not in self._known]
        packed = self._pack(fresh)
        most = 2 * full_batch()
        for first in range(0, len(packed.entity), most):
            tokens, entity = (array[first : first + most] for array in packed)
            numbers = np.unique(entity[entity >= 0])
            local = np.where(entity >= 0, np.searchsorted(numbers, entity), -1).astype(np.int32)
            rows = pad_rows(PackedEntities(tokens, local), (_FEW_ROWS, most))
            encoded = np.asarray(self._encode(self.params, rows))[: len(numbers)].copy()
            self._known.update(zip((fresh[n] for n in numbers), encoded, strict=True))
        return np.array([self._known[text] for text in texts])

    def _batch(
        self, sentences: Sequence[Sentence]
    ) -> tuple[Sentences, Float[np.ndarray, "batch candidate entity"]]:
        """The padded sentences, and their candidates' vectors."""
        longest = max(len(sentence.tokens) for sentence in sentences)
        most = max(len(sentence.candidates.entities) for sentence in sentences)
        batch, texts = pad_sentences(
            sentences, padded_shape(self._config, len(sentences), longest, most)
        )
        return batch, self._vectors(texts)[batch.entity]


class DecoderPredictor(Predictor):
    network = Bed

    def __init__(self, trained: TrainedBed, relations: Sequence[Entry]) -> None:
        super().__init__(trained, relations)
        self._decode = profiling.jit("decode", functools.partial(decode, self.model, MAX_TRIPLES))
        numbers = {relation.id: number for number, relation in enumerate(relations)}
        self._numbers = [numbers.get(id_) for id_ in trained.relations]

    def warm_up(self) -> None:
        for sentences in stand_ins(self._config):
            self(sentences, 1, False)

    def __call__(
        self, sentences: Sequence[Sentence], min_score: float, new_entities: bool
    ) -> list[list[Found]]:
        batch, h_e = self._batch(sentences)
        identity = np.full(batch.entity.shape, -1, np.int32)
        for row, sentence in enumerate(sentences):
            ids = [entity.id for entity in sentence.candidates.entities]
            identity[row, : len(ids)] = [ids.index(id_) for id_ in ids]
        decoded = jax.device_get(self._decode(self.params, batch, h_e, identity))
        found: list[list[Found]] = []
        for same, count, triples, scores in zip(identity[: len(sentences)], *decoded, strict=False):
            if count == len(triples) and len(np.unique(triples, axis=0)) >= MAX_TRIPLES:
                logger.warning("Only %d facts of a sentence are read.", MAX_TRIPLES)
            own = [
                Found(head, relation, tail, float(score))
                for (head, label, tail), score in zip(
                    triples[:count].tolist(), scores, strict=False
                )
                if (relation := self._numbers[label]) is not None
            ]
            found.append(_summed(own, same) if self._config.marginals else own)
        return found


def _summed(triples: Sequence[Found], identity: Int[np.ndarray, " candidate"]) -> list[Found]:
    """Each fact once, at its likeliest mentions, with the sum of its scores."""
    facts: dict[tuple[int, int, int], Found] = {}
    for triple in sorted(triples, key=lambda triple: -triple.score):
        fact = identity[triple.head], triple.relation, identity[triple.tail]
        best = facts.get(fact, triple._replace(score=0))
        facts[fact] = best._replace(score=min(1, best.score + triple.score))
    return list(facts.values())


def _encode_rows(model: BiEncoder, params: Any, rows: PackedEntities) -> Any:
    most = rows.entity.size // 2  # A name and [SEP] take two tokens or more.
    return model.apply({"params": params}, rows, most, method=BiEncoder.encode_entities)
