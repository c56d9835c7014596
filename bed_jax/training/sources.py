"""Training corpora, each on its own knowledge base, read as extraction reads text."""

import bisect
import dataclasses
import logging
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from tqdm import tqdm

from bed_jax.batches import Sentence
from bed_jax.checkpoint import TrainedBed
from factlink_core.corpus.documents import Document, Span, Triple
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import Passage

logger = logging.getLogger(__name__)

Item = TypeVar("Item")

_RARE = 3
"""Only an entity of at most this many texts is hidden, since real gaps in a KB are of such."""


@dataclasses.dataclass(frozen=True)
class Source:
    documents: Counter[Document]
    """Each text, and how often it stands in the corpus."""
    kb: KnowledgeBase
    hidden: frozenset[str] = frozenset()
    """The entities that training treats as if the knowledge base lacked them."""

    def hiding(self, share: float, *, needs_spans: bool = False) -> "Source":
        """With `needs_spans`, an entity stays if no span says which name stands for it."""
        texts = Counter(entity for document in self.documents for entity in document.named)
        rare = {entity for entity, count in texts.items() if count <= _RARE}
        if needs_spans:
            rare -= {entity for d in self.documents for entity, span in d.ends if span is None}
        hidden = frozenset(e for e in rare if zlib.crc32(e.encode()) < share * 2**32)
        if share:
            logger.info("hide_gold hides %d of %d entities.", len(hidden), len(texts))
        return dataclasses.replace(self, hidden=hidden)

    @property
    def relations(self) -> set[str]:
        return {triple.relation for document in self.documents for triple in document.triples}


class Labelled(NamedTuple):
    passage: Passage
    sentence: Sentence
    triples: list[Triple]
    """Those whose spans, if they have any, all touch the passage."""
    mentions: list[tuple[str, Span]]


def read_source(source: Source, trained: TrainedBed) -> Iterator[tuple[Document, list[Labelled]]]:
    """Each distinct document, with its passages."""
    finder = trained.make_finder(source.kb, source.hidden)
    for document in tqdm(source.documents, desc="candidates", leave=False, disable=None):
        passages = list(trained.passages(document, source.kb))
        spans = [[span for _, span in triple.ends if span] for triple in document.triples]
        triples = _by_passage(document.triples, spans, passages)
        mentions = _by_passage(document.mentions, [[s] for _, s in document.mentions], passages)
        parts = []
        for passage, own_triples, own_mentions in zip(passages, triples, mentions, strict=True):
            sentence = Sentence.encode(passage, finder(passage), trained.vocabulary)
            parts.append(Labelled(passage, sentence, own_triples, own_mentions))
        yield document, parts


def report_left_out(places: Sequence[str]) -> None:
    if places:
        logger.info(
            "%d training triples are left out, because no one sentence has both of their entities "
            "as candidates. The first is at %s. Aliases in the knowledge base bring them in.",
            len(places),
            places[0],
        )


def _by_passage(
    items: Sequence[Item], spans: Sequence[list[Span]], passages: Sequence[Passage]
) -> list[list[Item]]:
    """For each passage, the items whose spans all touch it."""
    starts, ends = [p.spans[0][0] for p in passages], [p.spans[-1][1] for p in passages]
    nearby: list[list[Item]] = [[] for _ in passages]
    for item, own in zip(items, spans, strict=True):
        first = max((bisect.bisect_right(ends, start) for start, _ in own), default=0)
        stop = min((bisect.bisect_left(starts, end) for _, end in own), default=len(passages))
        for number in range(first, stop):
            nearby[number].append(item)
    return nearby
