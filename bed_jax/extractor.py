"""Running a trained BED: a stream of documents in, the same documents with their triples out."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from bed_jax.batches import Sentence, by_length
from bed_jax.candidates.short_names import ShortNames
from bed_jax.candidates.workers import search, search_in_workers
from bed_jax.checkpoint import TrainedBed
from bed_jax.predictor import Found, Predictor
from factlink_core.corpus.documents import Document, Fact, Triple
from factlink_core.errors import FactlinkError
from factlink_core.kb.store import KnowledgeBase
from factlink_core.nn import profiling
from factlink_core.nn.batching import chunked
from factlink_core.text.passages import Passage

_CHUNK = 1024
"""How many passages and documents are read ahead, to be sorted by length."""


class Reading(NamedTuple):
    """A passage with its candidates and tokens."""

    passage: Passage
    sentence: Sentence


class BedExtractor:
    """A trained model on one knowledge base, as a `FactExtractor` that `FindsCandidates`."""

    def __init__(
        self,
        trained: TrainedBed,
        kind: type[Predictor],
        kb: KnowledgeBase,
        new_relations: bool = False,
    ) -> None:
        self.trained, self.kb, self.threshold = trained, kb, trained.threshold
        self._find = trained.make_finder(kb)
        self.relations = {
            id_: relation
            for id_, relation in (kb.relations or trained.relations).items()
            if new_relations or id_ in trained.relations
        }
        self._numbered = list(self.relations.values())
        self.predictor = kind(trained, self._numbered)
        self._allow_new(new_relations)

    def extract(
        self,
        documents: Iterable[Document],
        min_score: float,
        *,
        new_entities: bool = False,
        workers: int = 0,
        on_read: Callable[[], object] = lambda: None,
    ) -> Iterator[Document]:
        def watched() -> Iterator[Reading | Document]:
            for item in self.read(documents, workers):
                if isinstance(item, Reading):
                    on_read()
                yield item

        self._allow_new(new_entities)
        return self.predict(watched(), min_score, new_entities=new_entities)

    def warm_up(self) -> None:
        self.predictor.warm_up()

    def candidates(
        self, documents: Iterable[Document], *, as_in_training: bool = False
    ) -> Iterator[set[str]]:
        """Training takes the unlikely ones too."""
        if as_in_training:
            config = dataclasses.replace(self.trained.config, candidate_odds=0.0)
            find = dataclasses.replace(self.trained, config=config).make_finder(self.kb)
            for document in documents:
                found = map(find, self.trained.passages(document, self.kb))
                yield {entity.id for candidates in found for entity in candidates.entities}
            return
        ids: set[str] = set()
        for item in self.read(documents):
            if isinstance(item, Reading):
                ids.update(entity.id for entity in item.sentence.candidates.entities)
            else:
                yield ids
                ids = set()

    def _allow_new(self, is_asked: bool) -> None:
        if is_asked and not self.trained.config.has_new_names:
            raise FactlinkError(
                "This model has a decoder, which takes no new entities or relations. Use the "
                "default model, or train one with the preset bed_pairs."
            )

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
                passage, candidates = item
                if trained.config.ranking == "learnt":
                    candidates = short_names.resolve(passage, candidates)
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

        def run() -> dict[int, list[Found]]:
            found: dict[int, list[Found]] = {}
            for members in by_length(sentences):
                # Scores are compared as they are printed, so a rounding error is allowed for.
                batch = [sentences[index] for index in members]
                answers = self.predictor(batch, min_score - 1e-4, new_entities)
                found.update(zip(members, answers, strict=True))
            return found

        def run_afresh() -> None:
            self.predictor.use(self.predictor.params)  # It forgets the entities' vectors.
            run()

        if sentences:
            profiling.trace_once(run_afresh)
        results: list[list[Triple]] = [[] for _ in readings]
        with profiling.stage("batches"):
            for index, found in run().items():
                triples = (self._triple(readings[index], one) for one in found)
                results[index] = [t for t in triples if t and (t.score or 0) >= min_score]
        return results

    def _triple(self, reading: Reading, found: Found) -> Triple | None:
        """None for an entity related to itself."""
        candidates, relation = reading.sentence.candidates, self._numbered[found.relation]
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
