"""Running a trained BED: a stream of documents in, the same documents with their triples out."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from bed_jax.batches import Sentence
from bed_jax.candidates import NewEntity
from bed_jax.inference import Decider, Found, by_length
from bed_jax.pairs.decider import PairDecider
from bed_jax.sequence.decider import SequenceDecider
from bed_jax.short_names import ShortNames
from bed_jax.trained import TrainedBed
from factlink_core.batching import chunked
from factlink_core.corpus import Document, Fact, Triple
from factlink_core.errors import FactlinkError
from factlink_core.kb import KnowledgeBase
from factlink_core.text import Passage

_CHUNK = 1024
"""How many passages and documents are read ahead, to be sorted by length."""

Verify = Callable[[Sequence[tuple[Passage, Triple]]], Sequence[bool]]
"""Says of each proposed triple whether to keep it."""


class Reading(NamedTuple):
    """A passage with its candidates and tokens."""

    passage: Passage
    sentence: Sentence


class Predictor:
    """A trained model on one knowledge base."""

    def __init__(
        self,
        trained: TrainedBed,
        kb: KnowledgeBase,
        *,
        new_entities: bool = False,
        new_relations: bool = False,
        verify: Verify | None = None,
    ) -> None:
        by_pairs = trained.config.decision == "pairs"
        if (new_entities or new_relations) and not by_pairs:
            raise FactlinkError(
                "This model has a decoder, which takes no new entities or relations. Use the "
                "bundled model, or train one with the preset bed_pairs."
            )
        self.trained, self.kb, self._new_entities = trained, kb, new_entities
        self._verify = verify
        self.find_candidates = trained.candidate_finder(kb)
        self.relations = [
            relation
            for relation in (kb.relations or trained.relations).values()
            if new_relations or relation.id in trained.relations
        ]
        """Those that may come out."""
        self.decider: Decider = (PairDecider if by_pairs else SequenceDecider)(
            trained, self.relations
        )

    def read(self, document: Document) -> Iterator[Reading]:
        short_names = ShortNames(self.trained.config.candidates)
        for passage in self.trained.passages(document.readable, self.kb):
            candidates = short_names.resolve(passage, self.find_candidates(passage))
            yield Reading(passage, Sentence.encode(passage, candidates, self.trained.vocabulary))

    def extract(
        self,
        documents: Iterable[Document],
        min_score: float,
        on_read: Callable[[], object] = lambda: None,
    ) -> Iterator[Document]:
        def read(document: Document) -> Iterator[Reading]:
            for reading in self.read(document):
                on_read()
                yield reading

        return self.predict(((document, read(document)) for document in documents), min_score)

    def predict(
        self, documents: Iterable[tuple[Document, Iterable[Reading]]], min_score: float
    ) -> Iterator[Document]:
        """Each document in order, with each fact once for each sentence that gives it."""
        # A document follows its readings in the stream, and marks their end.
        stream: Iterator[Any] = itertools.chain.from_iterable(
            itertools.chain(readings, [document]) for document, readings in documents
        )
        best: dict[tuple[int, Fact], Triple] = {}
        for chunk in chunked(stream, _CHUNK):
            readings = [item for item in chunk if isinstance(item, Reading)]
            results = iter(self._triples(readings, min_score))
            for item in chunk:
                if isinstance(item, Document):
                    triples = sorted(best.values(), key=lambda t: (t.head_span, t.tail_span))
                    yield Document(
                        item.id, item.text, tuple(triples), place=item.place, unmarked=item.unmarked
                    )
                    best = {}
                    continue
                for triple in next(results):
                    key = item.passage.sentence, triple.fact
                    best[key] = max(best.get(key, triple), triple, key=lambda t: t.score or 0)

    def _triples(self, readings: Sequence[Reading], min_score: float) -> list[list[Triple]]:
        results: list[list[Triple]] = [[] for _ in readings]
        sentences = [reading.sentence for reading in readings]
        for members in by_length(sentences):
            # Scores are compared as they are printed, so a rounding error is allowed for.
            decided = self.decider([sentences[index] for index in members], min_score - 1e-4)
            for index, found in zip(members, decided, strict=True):
                triples = (self._triple(readings[index], one) for one in found)
                results[index] = [t for t in triples if t and (t.score or 0) >= min_score]
        if not self._verify:
            return results
        proposed = zip(readings, results, strict=True)
        agrees = iter(self._verify([(r.passage, t) for r, triples in proposed for t in triples]))
        return [[triple for triple in triples if next(agrees)] for triples in results]

    def _triple(self, reading: Reading, found: Found) -> Triple | None:
        """None for an entity related to itself, or for a new one that was not asked for."""
        candidates, relation = reading.sentence.candidates, self.relations[found.relation]
        head, tail = candidates.entities[found.head], candidates.entities[found.tail]
        is_new = isinstance(head, NewEntity) or isinstance(tail, NewEntity)
        if head.id == tail.id or (is_new and not self._new_entities):
            return None
        return Triple(
            head=head.id,
            relation=relation.id,
            tail=tail.id,
            head_span=reading.passage.span(*candidates.mentions[found.head]),
            tail_span=reading.passage.span(*candidates.mentions[found.tail]),
            score=round(found.score, 4),
            head_name=head.name,
            relation_name=relation.name,
            tail_name=tail.name,
        )
