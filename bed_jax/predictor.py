"""Running a trained BED: a stream of documents in, the same documents with their triples out."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from bed_jax.batches import (
    EntityPacker,
    EntityText,
    PackedEntities,
    Sentence,
    pad_rows,
    pad_sentences,
)
from bed_jax.decoding import decode_greedily
from bed_jax.model import Bed
from bed_jax.trained import TrainedBed
from factlink_core.batching import chunked, round_up
from factlink_core.corpus import Document, Fact, Triple
from factlink_core.kb import KnowledgeBase
from factlink_core.text import Passage, split_passages

logger = logging.getLogger(__name__)

MAX_TRIPLES = 64
"""Where the decoder is stopped if it has not written END for a passage."""
_CHUNK = 1024
"""How many passages and documents are read ahead, to be sorted by length."""
_BATCH_SIZES, _LENGTHS, _ENTITY_ROWS = (4, 64), (32, 64), (8, 128)


class Reading(NamedTuple):
    """A passage with its candidates and tokens."""

    passage: Passage
    sentence: Sentence


class Predictor:
    """A trained model on one knowledge base."""

    def __init__(self, trained: TrainedBed, kb: KnowledgeBase) -> None:
        self.trained, self.kb = trained, kb
        self.params = jax.device_put(trained.params)
        self.find_candidates = trained.candidate_finder(kb)
        self.relations = {
            id_: kb.relations[id_].name if kb.relations else name
            for id_, name in trained.relations.items()
            if not kb.relations or id_ in kb.relations
        }
        """The id and name of each relation that may come out."""
        self._labels = list(trained.relations)
        self._pack = EntityPacker(trained.vocabulary, trained.config.entity_tokens)
        self._encode = jax.jit(functools.partial(_encode_rows, trained.model))
        self._decode = jax.jit(functools.partial(decode_greedily, trained.model, MAX_TRIPLES))

    def read(self, document: Document) -> Iterator[Reading]:
        for passage in split_passages(document.text):
            candidates = self.find_candidates(passage)
            yield Reading(passage, Sentence.encode(passage, candidates, self.trained.vocabulary))

    def extract(self, documents: Iterable[Document], min_score: float) -> Iterator[Document]:
        return self.predict(((document, self.read(document)) for document in documents), min_score)

    def predict(
        self, documents: Iterable[tuple[Document, Iterable[Reading]]], min_score: float
    ) -> Iterator[Document]:
        """Each document in order, with each fact once for each sentence that gives it."""
        # A document follows its readings in the stream, and marks their end.
        stream: Iterator[Any] = itertools.chain.from_iterable(
            itertools.chain(readings, [document]) for document, readings in documents
        )
        found: dict[tuple[int, Fact], Triple] = {}
        for chunk in chunked(stream, _CHUNK):
            results = iter(self._triples([item for item in chunk if isinstance(item, Reading)]))
            for item in chunk:
                if isinstance(item, Document):
                    yield dataclasses.replace(item, triples=tuple(found.values()))
                    found = {}
                    continue
                for score, triple in next(results):
                    key = item.passage.sentence, triple.fact
                    if score >= min_score and (key not in found or score > (found[key].score or 0)):
                        found[key] = triple

    def _triples(self, readings: Sequence[Reading]) -> list[list[tuple[float, Triple]]]:
        results: list[list[tuple[float, Triple]]] = [[] for _ in readings]
        useful = [i for i, r in enumerate(readings) if len(r.sentence.candidates.entities) > 1]
        useful.sort(key=lambda i: len(readings[i].sentence.tokens))
        vectors = self._entity_vectors([readings[i].sentence for i in useful])
        for first in range(0, len(useful), _BATCH_SIZES[-1]):
            members = useful[first : first + _BATCH_SIZES[-1]]
            counts, triples, scores = self._run([readings[i].sentence for i in members], vectors)
            for row, index in enumerate(members):
                if counts[row] == MAX_TRIPLES == len(np.unique(triples[row], axis=0)):
                    start = readings[index].passage.spans[0][0]
                    logger.warning("Only %d facts are read at offset %d.", MAX_TRIPLES, start)
                for number in range(counts[row]):
                    score = round(float(scores[row, number]), 4)
                    if triple := self._triple(readings[index], triples[row, number], score):
                        results[index].append((score, triple))
        return results

    def _entity_vectors(
        self, sentences: Sequence[Sentence]
    ) -> dict[EntityText, Float[np.ndarray, " entity"]]:
        """Encodes each distinct entity once."""
        entities = (entity for sentence in sentences for entity in sentence.candidates.entities)
        texts = list(dict.fromkeys((entity.name, entity.description) for entity in entities))
        packed = self._pack(texts)
        vectors: dict[EntityText, np.ndarray] = {}
        for first in range(0, len(packed.entity), _ENTITY_ROWS[-1]):
            tokens, entity = (array[first : first + _ENTITY_ROWS[-1]] for array in packed)
            numbers = np.unique(entity[entity >= 0])
            local = np.where(entity >= 0, np.searchsorted(numbers, entity), -1).astype(np.int32)
            rows = pad_rows(PackedEntities(tokens, local), _ENTITY_ROWS)
            encoded = np.asarray(self._encode(self.params, rows))
            vectors.update(zip((texts[n] for n in numbers), encoded, strict=False))
        return vectors

    def _run(self, sentences: Sequence[Sentence], vectors: dict[EntityText, np.ndarray]) -> Any:
        shape = (
            round_up(len(sentences), _BATCH_SIZES),
            round_up(len(sentences[-1].tokens), _LENGTHS),
            self.trained.config.candidates,
        )
        batch, texts = pad_sentences(sentences, shape)
        h_e = np.stack([vectors[text] for text in texts])[batch.entity]
        identity = np.full(batch.entity.shape, -1, np.int32)
        for row, sentence in enumerate(sentences):
            ids = [entity.id for entity in sentence.candidates.entities]
            identity[row, : len(ids)] = [ids.index(id_) for id_ in ids]
        return jax.device_get(self._decode(self.params, batch, h_e, identity))

    def _triple(self, reading: Reading, steps: Sequence[int], score: float) -> Triple | None:
        """None for a relation that the knowledge base lacks, or an entity related to itself."""
        head, label, tail = steps
        candidates, relation = reading.sentence.candidates, self._labels[label]
        first, second = candidates.entities[head], candidates.entities[tail]
        if relation not in self.relations or first.id == second.id:
            return None
        return Triple(
            head=first.id,
            relation=relation,
            tail=second.id,
            head_span=reading.passage.span(*candidates.mentions[head]),
            tail_span=reading.passage.span(*candidates.mentions[tail]),
            score=score,
            head_name=first.name,
            relation_name=self.relations[relation],
            tail_name=second.name,
        )


def _encode_rows(model: Bed, params: Any, rows: PackedEntities) -> Any:
    most = rows.entity.size // 2  # A name and [SEP] take two tokens or more.
    return model.apply({"params": params}, rows, most, method=Bed.encode_entities)
