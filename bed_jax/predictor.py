"""Running a trained BED: a stream of documents in, the same documents with their triples out."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from bed_jax.batches import Sentence
from bed_jax.deciding import Decider, Found
from bed_jax.inference import by_length
from bed_jax.pairs.decider import PairDecider
from bed_jax.sequence.decider import SequenceDecider
from bed_jax.short_names import ShortNames
from bed_jax.trained import TrainedBed
from bed_jax.workers import search, search_in_workers
from factlink_core.corpus.documents import Document, Fact, Triple
from factlink_core.kb.store import KnowledgeBase
from factlink_core.nn import profiling
from factlink_core.nn.batching import chunked
from factlink_core.text.passages import Passage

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
        new_relations: bool = False,
        verify: Verify | None = None,
    ) -> None:
        self.trained, self.kb, self._verify = trained, kb, verify
        self._find = trained.make_finder(kb)
        self.relations = [
            relation
            for relation in (kb.relations or trained.relations).values()
            if new_relations or relation.id in trained.relations
        ]
        """Those that may come out."""
        kind = PairDecider if trained.config.decision == "pairs" else SequenceDecider
        self.decider: Decider = kind(trained, self.relations)

    def extract(
        self,
        documents: Iterable[Document],
        min_score: float,
        *,
        new_entities: bool = False,
        workers: int = 0,
        on_read: Callable[[Reading | Document], object] = lambda _: None,
    ) -> Iterator[Document]:
        def watched() -> Iterator[Reading | Document]:
            for item in self.read(documents, workers):
                on_read(item)
                yield item

        return self.predict(watched(), min_score, new_entities=new_entities)

    def read(self, documents: Iterable[Document], workers: int = 0) -> Iterator[Reading | Document]:
        """Each document's readings, and then the document itself, which marks their end."""
        trained, find = self.trained, self._find
        parts = (itertools.chain(trained.passages(d, self.kb), [d]) for d in documents)
        items: Iterator[Any] = profiling.timed("sentences", itertools.chain.from_iterable(parts))
        if workers:
            searched = search_in_workers(items, find, trained.make_finder, workers)
        else:
            searched = search(items, find)
        short_names = ShortNames(trained.config.candidates)
        for item in profiling.timed("candidates", searched):
            if isinstance(item, Document):
                short_names = ShortNames(trained.config.candidates)
                yield item
            else:
                passage, candidates = item[0], short_names.resolve(*item)
                yield Reading(passage, Sentence.encode(passage, candidates, trained.vocabulary))

    def predict(
        self, stream: Iterable[Reading | Document], min_score: float, *, new_entities: bool = False
    ) -> Iterator[Document]:
        """Each document in order, with each fact once for each sentence that gives it."""
        best: dict[tuple[int, Fact], Triple] = {}
        for chunk in chunked(profiling.timed("tokens", stream), _CHUNK):
            readings = [item for item in chunk if isinstance(item, Reading)]
            results = iter(self._triples(readings, min_score, new_entities))
            for item in chunk:
                if isinstance(item, Document):
                    yield item.with_triples(sorted(best.values(), key=_place))
                    best = {}
                    continue
                for triple in next(results):
                    key = item.passage.sentence, triple.fact
                    best[key] = max(best.get(key, triple), triple, key=lambda t: t.score or 0)

    def _triples(
        self, readings: Sequence[Reading], min_score: float, new_entities: bool
    ) -> list[list[Triple]]:
        sentences = [reading.sentence for reading in readings]

        def decide() -> dict[int, list[Found]]:
            found: dict[int, list[Found]] = {}
            for members in by_length(sentences):
                # Scores are compared as they are printed, so a rounding error is allowed for.
                batch = [sentences[index] for index in members]
                decided = self.decider(batch, min_score - 1e-4, new_entities)
                found.update(zip(members, decided, strict=True))
            return found

        def decide_afresh() -> None:
            self.decider.use(self.decider.params)  # It forgets the entities' vectors.
            decide()

        if sentences:
            profiling.trace_once(decide_afresh)
        results: list[list[Triple]] = [[] for _ in readings]
        with profiling.stage("batches"):
            for index, found in decide().items():
                triples = (self._triple(readings[index], one) for one in found)
                results[index] = [t for t in triples if t and (t.score or 0) >= min_score]
        if not self._verify:
            return results
        proposed = zip(readings, results, strict=True)
        agrees = iter(self._verify([(r.passage, t) for r, triples in proposed for t in triples]))
        return [[triple for triple in triples if next(agrees)] for triples in results]

    def _triple(self, reading: Reading, found: Found) -> Triple | None:
        """None for an entity related to itself."""
        candidates, relation = reading.sentence.candidates, self.relations[found.relation]
        head, tail = candidates.entities[found.head], candidates.entities[found.tail]
        if head.id == tail.id:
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


def _place(triple: Triple) -> tuple[Any, ...]:
    return triple.head_span, triple.tail_span
