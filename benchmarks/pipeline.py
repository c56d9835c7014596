"""The pipeline baseline: link each name on its own, and then classify each pair with a CNN."""

import dataclasses
import itertools
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import jax
from scipy.special import expit

from bed_jax.candidates.finder import LOG_ODDS, CandidateFinder
from bed_jax.checkpoint import TrainedBed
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
from factlink_core.training.checkpoint import save_checkpoint
from factlink_core.training.config import with_settings

CLASSIFIER = CapsNetConfig(
    encoder="cnn",
    clustering="max",
    epochs=8,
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


def train_pipeline(data: Path, kb: KnowledgeBase, workdir: Path, settings: Sequence[str]) -> None:
    """The linker is BED's ranker of candidates. The workdir is the classifier's."""
    if not (made := _linked(workdir)).exists():
        splits = {part: read_corpus(require_part(data, part)) for part in ("train", "dev")}
        linker = prepare(BedConfig(vocabulary_size=8), [Source(Counter(splits["train"]), kb)])
        find, rng = linker.make_finder(kb), random.Random(0)
        with files.replacing_folder(made) as scratch:
            (scratch / "linker").mkdir()
            save_checkpoint(scratch / "linker", linker.to_checkpoint())
            for part, documents in splits.items():
                lines = (_with_negative(document, find, rng) for document in documents)
                write_corpus(scratch / f"{part}.jsonl", lines)
    train_capsnet(with_settings(CLASSIFIER, settings), made, workdir)


class Pipeline:
    def __init__(self, kb: KnowledgeBase, workdir: Path) -> None:
        linker = TrainedBed.load(_linked(workdir) / "linker")
        self._find = linker.make_finder(kb)
        self._classifier = Predictor(TrainedCapsNet.load(workdir))
        weights = self._classifier.params, linker.ranker.weights
        self.parameters = sum(leaf.size for leaf in jax.tree.leaves(weights))

    def extract(self, texts: Sequence[str]) -> list[Document]:
        """Each pair's best relation, scored by the product of its three probabilities."""
        pairs = [
            (row, head, tail)
            for row, text in enumerate(texts)
            for head, tail in itertools.permutations(_link(text, self._find), 2)
            if head[0] != tail[0]
        ]
        scores = self._classifier.score([Pair(texts[row], h[1], t[1]) for row, h, t in pairs])
        triples: list[list[Triple]] = [[] for _ in texts]
        for (row, (head, _, p_head), (tail, _, p_tail)), own in zip(pairs, scores, strict=True):
            relation = self._classifier.trained.relations[own.argmax()]
            score = float(p_head * p_tail * own.max())
            triples[row].append(Triple(head, relation, tail, score=score))
        return [Document(row, text, tuple(triples[row])) for row, text in enumerate(texts)]


def _linked(workdir: Path) -> Path:
    """The folder of the linker, and of the pairs that the classifier trains on."""
    return workdir.with_name(f"{workdir.name}_data")


def _link(text: str, find: CandidateFinder) -> Iterator[tuple[str, Span, float]]:
    for passage in split_passages(text):
        found = find(passage)
        p = expit(found.evidence[:, LOG_ODDS].astype(float))
        for row in spare_slots(p < _LINKED, overlapping(found.mentions)):
            yield found.entities[row].id, passage.span(*found.mentions[row]), p[row]


def _with_negative(document: Document, find: CandidateFinder, rng: random.Random) -> Document:
    """Adds one linked name that is in no triple. Its pairs teach "no relation"."""
    taken = [span for _, span in document.ends if span]
    others = [
        (entity, span)
        for entity, span, _ in _link(document.text, find)
        if not any(span[0] < end and start < span[1] for start, end in taken)
    ]
    return dataclasses.replace(document, mentions=tuple(rng.sample(others, bool(others))))
