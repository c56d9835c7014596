"""How each row of `bed_paper.py` is trained, scored and timed."""

import dataclasses
import functools
import logging
import statistics
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import jax
from pipeline import Pipeline, train_pipeline

from bed_jax.checkpoint import TrainedBed
from bed_jax.experiments.ngram.checkpoint import TrainedNGram
from bed_jax.experiments.ngram.model import NGramConfig
from bed_jax.experiments.ngram.predictor import NGramPredictor
from bed_jax.experiments.ngram.task import train_ngram
from bed_jax.training.run import train_bed
from bed_jax.variants import make_extractor
from capsnet_jax.experiments.significance import FOLDS
from capsnet_jax.task import train_capsnet
from factlink.inputs.resources import PRESETS
from factlink.jobs.verifier import Verifier
from factlink_core.corpus.data_folder import find_part, require_part
from factlink_core.corpus.documents import Document, Key, Triple, read_corpus
from factlink_core.corpus.scoring import look_up
from factlink_core.io import files
from factlink_core.kb.build import build_kb
from factlink_core.kb.store import KnowledgeBase, is_built
from factlink_core.metrics import Counts, best_threshold, counts_at, score_facts
from factlink_core.nn.batching import chunked
from factlink_core.training.config import load_preset, with_settings
from factlink_core.training.run_record import read_progress

logger = logging.getLogger("factlink.benchmarks")

PRESET_RUNS = {
    "published": ["bed_wiki_small"],
    "published_names": ["bed_wiki_small", "descriptions=false"],
    "small": ["bed_small"],
    "small_names": ["bed_small", "descriptions=false"],
    "base": ["bed_base", "precision=bfloat16"],
    "docred_published": ["bed_wiki_small", "epochs=12"],
    "docred_small": ["bed_small", "epochs=12"],
    "docred_pairs": ["bed_pairs", "epochs=12"],
}
"""A preset and its settings."""
VERIFIER = ["capsnet_nyt", "epochs=3", "markers=true", "dropout=0.3"]
VECTORS = "vectors/glove.6B.50d.txt.gz"
NAME_WEIGHTS = 2.0, 4.0, 8.0, 16.0
_LOWEST_VERIFIED = 0.05
_TIMED, _TIMED_BATCHES = 256, 8


class Model(NamedTuple):
    extract: Callable[[Sequence[Document], float], Iterable[Document]]
    """It may give triples under the score that it is asked for."""
    parameters: int
    threshold: float | None = 0.0
    """None is chosen on dev."""
    candidates: Callable[[Sequence[Document]], Iterable[set[str]]] | None = None


@dataclasses.dataclass
class Corpus:
    """A data folder, and the models that are trained on it."""

    data: Path
    workdir: Path
    epochs: int | None

    @functools.cached_property
    def kb(self) -> KnowledgeBase:
        with filelock.FileLock(self.workdir / "kb.lock"):
            if not is_built(path := self.workdir / f"{self.data.name}_kb"):
                entities = require_part(self.data, "entities")
                build_kb([entities], find_part(self.data, "relations"), path)
        return KnowledgeBase(path)

    @functools.cached_property
    def train(self) -> list[Document]:
        return read_corpus(require_part(self.data, "train"))

    @functools.cached_property
    def splits(self) -> dict[str, list[Document]]:
        """Of `test_news`, only the sentences whose relations are trained on."""
        paths = {s: find_part(self.data, s) for s in ("dev", "test", "test_new", "test_news")}
        splits = {split: read_corpus(path) for split, path in paths.items() if path}
        if news := splits.get("test_news"):
            trained = {triple.relation for document in self.train for triple in document.triples}
            splits["test_news"] = [d for d in news if all(t.relation in trained for t in d.triples)]
        return splits

    def fit(self, run: str) -> None:
        """Trains on from wherever the run stands."""
        workdir, epochs = self.workdir / run, [f"epochs={self.epochs}"] if self.epochs else []
        if run in PRESET_RUNS:
            train_bed(_config(*PRESET_RUNS[run], *epochs), self.data, workdir)
        elif run == "pipeline":
            train_pipeline(self.data, self.kb, workdir, epochs)
        elif run == "docred_verifier":
            vectors = f"vectors={self.data.parent / VECTORS}"
            train_capsnet(_config(*VERIFIER, vectors, *epochs), self.data, workdir)
        else:  # The output layer has the entities of all splits, as in the paper's NEW experiment.
            config = NGramConfig(pretrained_embeddings=run == "ngram_pretrained")
            documents = (d for split in (self.train, *self.splits.values()) for d in split)
            entities = sorted({entity for document in documents for entity in document.entities})
            train_ngram(with_settings(config, epochs), self.data, self.kb, entities, workdir)

    def recalled(self) -> Model:
        known = {fact for document in self.train for fact in document.facts}

        def extract(documents: Sequence[Document], _: float) -> Iterable[Document]:
            found = look_up(known, (document.text for document in documents), self.kb)
            for document, facts in zip(documents, found, strict=True):
                yield document.with_triples(Triple(*fact) for fact in facts)

        return Model(extract, 0)

    def pipeline(self, run: str) -> Model:
        model = Pipeline(self.kb, self.workdir / run)
        return Model(lambda documents, _: model.extract(_texts(documents)), model.parameters, None)

    def ngram(self, run: str, *, beam: bool = False, classifier: bool = False) -> Model:
        model = NGramPredictor(TrainedNGram.load(self.workdir / run), self.kb)
        weight = self._name_weight(model, self.workdir / run / "beam.json") if beam else 0.0
        return Model(
            lambda documents, _: model.extract(_texts(documents), weight),
            _size([model.params, model.trained.transe if classifier else None]),
            None if classifier else 0.0,
        )

    def bed(self, run: str) -> Model:
        return self._bed(TrainedBed.load(self.workdir / run))

    def greedy(self, run: str) -> Model:
        trained = TrainedBed.load(self.workdir / run)
        config = dataclasses.replace(trained.config, marginals=False, beam=1)
        return self._bed(dataclasses.replace(trained, config=config))._replace(threshold=None)

    def verified(self, run: str, verifier: str) -> Model:
        trained = TrainedBed.load(self.workdir / run)
        model, verify = self._bed(trained), Verifier(self.workdir / verifier, {*trained.relations})
        return model._replace(
            extract=lambda texts, low: verify(model.extract(texts, max(low, _LOWEST_VERIFIED))),
            threshold=None,
        )

    def score(self, model: Model) -> dict[str, Any]:
        dev, threshold = self.splits["dev"], model.threshold
        if threshold is None:
            threshold, _ = best_threshold(dev, list(model.extract(_bare(dev), 0.0)))
        result: dict[str, Any] = {"parameters": model.parameters, "threshold": threshold}
        seen = {fact for document in self.train for fact in document.keys}
        for split, gold in self.splits.items():
            found = [
                {triple.key for triple in document.triples if (triple.score or 0) >= threshold}
                for document in model.extract(_bare(gold), threshold)
            ]
            result[split] = score_facts([document.keys for document in gold], found, seen)
            result[split]["folds"] = _by_fold(gold, found)
        if model.candidates:
            pairs = list(zip(dev, model.candidates(_bare(dev)), strict=True))
            result["candidates"] = {
                "entities": Counts.of((d.entities, ids) for d, ids in pairs).recall,
                "triples": Counts.of((d.keys, d.within(ids).keys) for d, ids in pairs).recall,
            }
        return result

    def speed(self, model: Model, threshold: float) -> dict[str, float]:
        """The median batch of unseen sentences, so that one that compiles does not count."""
        list(model.extract(_bare(self.splits["dev"][: 2 * _TIMED]), threshold))
        wall, cpu = [], []
        for batch in chunked(_bare(self.splits["test"][: _TIMED * _TIMED_BATCHES]), _TIMED):
            started = time.perf_counter(), time.process_time()
            list(model.extract(batch, threshold))
            wall.append(1e3 * (time.perf_counter() - started[0]) / len(batch))
            cpu.append(1e3 * (time.process_time() - started[1]) / len(batch))
        return {"ms": statistics.median(wall), "cpu_ms": statistics.median(cpu)}

    def _bed(self, trained: TrainedBed) -> Model:
        model = make_extractor(trained, self.kb)
        return Model(model.extract, _size(trained.params), trained.threshold, model.candidates)

    def _name_weight(self, model: NGramPredictor, kept: Path) -> float:
        if not kept.exists():
            dev = self.splits["dev"]
            f1 = {w: counts_at(dev, model.extract(_texts(dev), w), 0).f1 for w in NAME_WEIGHTS}
            files.write_json(kept, {"name_weight": max(f1, key=f1.__getitem__)})
        return files.read_json(kept)["name_weight"]


ROWS: dict[str, tuple[Callable[..., Model], list[str]]] = {
    "look_up": (Corpus.recalled, []),
    "published": (Corpus.bed, ["published"]),
    "small": (Corpus.bed, ["small"]),
    "small_greedy": (Corpus.greedy, ["small"]),
    "ngram": (Corpus.ngram, ["ngram"]),
    "ngram_pretrained": (Corpus.ngram, ["ngram_pretrained"]),
    "ngram_beam": (functools.partial(Corpus.ngram, beam=True), ["ngram_pretrained"]),
    "ngram_classifier": (
        functools.partial(Corpus.ngram, beam=True, classifier=True),
        ["ngram_pretrained"],
    ),
    "pipeline": (Corpus.pipeline, ["pipeline"]),
    "docred_published": (Corpus.bed, ["docred_published"]),
    "docred_small": (Corpus.bed, ["docred_small"]),
    "docred_greedy": (Corpus.greedy, ["docred_small"]),
    "docred_pairs": (Corpus.bed, ["docred_pairs"]),
    "docred_verified": (Corpus.verified, ["docred_pairs", "docred_verifier"]),
    "published_names": (Corpus.bed, ["published_names"]),
    "small_names": (Corpus.bed, ["small_names"]),
    "base": (Corpus.bed, ["base"]),
}
"""In the order of running: how each row's model is loaded, and from which training runs."""


def score_row(name: str, corpus: Corpus) -> None:
    (load, runs), path = ROWS[name], corpus.workdir / "rows" / f"{name}.json"
    if path.exists():
        return
    logger.info("Row %s", name)
    for run in runs:
        corpus.fit(run)
    history = read_progress(corpus.workdir / runs[0]).history if runs else []
    files.write_json(path, corpus.score(load(corpus, *runs)) | {"history": history})


def time_row(name: str, corpus: Corpus, *, again: bool = False) -> None:
    """The model is loaded anew, since scoring has filled its caches with the test split."""
    (load, runs), path = ROWS[name], corpus.workdir / "rows" / f"{name}.json"
    if not path.exists():
        return
    result = files.read_json(path)
    if again or "ms" not in result:
        logger.info("Timing row %s", name)
        files.write_json(path, result | corpus.speed(load(corpus, *runs), result["threshold"]))


def _by_fold(gold: Sequence[Document], found: Sequence[Set[Key]]) -> list[float]:
    """F1 on each tenth of a split. Sentences about the same entities share a fold."""
    folds = defaultdict(list)
    for document, facts in zip(gold, found, strict=True):
        about = " ".join(sorted(document.entities)) or document.text
        folds[zlib.crc32(about.encode()) % FOLDS].append((document.keys, facts))
    return [Counts.of(folds[number]).f1 for number in sorted(folds)]


def _config(preset: str, *settings: str) -> Any:
    return with_settings(load_preset(PRESETS / f"{preset}.py"), settings)


def _bare(documents: Sequence[Document]) -> list[Document]:
    return [Document(document.id, document.text) for document in documents]


def _texts(documents: Sequence[Document]) -> list[str]:
    return [document.text for document in documents]


def _size(params: Any) -> int:
    return sum(leaf.size for leaf in jax.tree.leaves(params))
