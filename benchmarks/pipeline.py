"""The pipeline baseline: link each name on its own, and then classify each pair with a CNN."""

import dataclasses
import itertools
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import jax
from scipy.special import expit

from bed_jax.candidates.finder import LOG_ODDS
from bed_jax.config import BedConfig
from bed_jax.pairs.examples import spare_slots
from bed_jax.pairs.model import overlapping
from bed_jax.training.preparation import prepare
from bed_jax.training.sources import Source
from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.data.pairs import Pair
from capsnet_jax.predictor import Predictor
from capsnet_jax.task import train_capsnet
from factlink_core.corpus.data_folder import require_part
from factlink_core.corpus.documents import Document, Span, Triple, read_corpus, write_corpus
from factlink_core.io import files
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import split_passages

CLASSIFIER = CapsNetConfig(
    encoder="cnn",
    clustering="max",
    epochs=3,
    batch_size=128,
    learning_rate=4e-3,
    dropout=0.2,
    token_dropout=0.05,
    markers=True,
    window=36,
    context=6,
)
_LINKED = 0.15
"""The ranker's lowest probability for a link."""


class Pipeline:
    def __init__(self, data: Path, kb: KnowledgeBase, workdir: Path) -> None:
        """Trains what is not yet trained. The linker is BED's ranker of candidates."""
        train = read_corpus(require_part(data, "train"))
        linker = prepare(BedConfig(vocabulary_size=8), [Source(Counter(train), kb)])
        self._candidates = linker.make_finder(kb)
        if not (pairs := workdir / "data").exists():
            rng, dev = random.Random(0), read_corpus(require_part(data, "dev"))
            with files.replacing_folder(pairs) as scratch:
                for part, documents in (("train", train), ("dev", dev)):
                    lines = (self._with_negative(document, rng) for document in documents)
                    write_corpus(scratch / f"{part}.jsonl", lines)
        train_capsnet(CLASSIFIER, pairs, workdir / "classifier")
        self._classifier = Predictor(TrainedCapsNet.load(workdir / "classifier"))
        weights = self._classifier.params, linker.ranker.weights
        self.parameters = sum(leaf.size for leaf in jax.tree.leaves(weights))

    def extract(self, texts: Sequence[str]) -> list[Document]:
        """Each pair's best relation, scored by the product of its three probabilities."""
        pairs = [
            (row, head, tail)
            for row, text in enumerate(texts)
            for head, tail in itertools.permutations(self._link(text), 2)
            if head[0] != tail[0]
        ]
        scores = self._classifier.score([Pair(texts[row], h[1], t[1]) for row, h, t in pairs])
        triples: list[list[Triple]] = [[] for _ in texts]
        for (row, (head, _, p_head), (tail, _, p_tail)), own in zip(pairs, scores, strict=True):
            relation = self._classifier.trained.relations[own.argmax()]
            score = float(p_head * p_tail * own.max())
            triples[row].append(Triple(head, relation, tail, score=score))
        return [Document(row, text, tuple(triples[row])) for row, text in enumerate(texts)]

    def _link(self, text: str) -> Iterator[tuple[str, Span, float]]:
        for passage in split_passages(text):
            found = self._candidates(passage)
            p = expit(found.evidence[:, LOG_ODDS].astype(float))
            for row in spare_slots(p < _LINKED, overlapping(found.mentions)):
                yield found.entities[row].id, passage.span(*found.mentions[row]), p[row]

    def _with_negative(self, document: Document, rng: random.Random) -> Document:
        """Adds one linked name that is in no triple. Its pairs teach "no relation"."""
        taken = [span for _, span in document.ends if span]
        others = [
            (entity, span)
            for entity, span, _ in self._link(document.text)
            if not any(span[0] < end and start < span[1] for start, end in taken)
        ]
        return dataclasses.replace(document, mentions=tuple(rng.sample(others, bool(others))))
