"""Trains the baselines of BED's Table 2, and prints a JSON object for each. Run again, it resumes.

    python benchmarks/baselines.py DATA [--workdir=DIR] [--checkpoint=DIR]... [--only=NAME]...

DATA is a data folder with `test_new`. Each `--checkpoint` is a BED to measure in the same way.
It needs the extra `skipgram`.
"""

import argparse
import functools
import json
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
from pipeline import Pipeline

from bed_jax.checkpoint import TrainedBed
from bed_jax.experiments.ngram.checkpoint import TrainedNGram
from bed_jax.experiments.ngram.model import NGramConfig
from bed_jax.experiments.ngram.predictor import NGramPredictor
from bed_jax.experiments.ngram.task import train_ngram
from bed_jax.variants import make_extractor
from factlink.cli.main import set_up_process
from factlink_core.corpus.data_folder import require_part
from factlink_core.corpus.documents import Document, read_corpus
from factlink_core.kb.build import open_kb
from factlink_core.metrics import Counts, best_threshold, counts_at

TESTS = "test", "test_new"
NAME_WEIGHTS = 2.0, 4.0, 8.0

Extract = Callable[[Sequence[str]], list[Document]]
Row = dict[str, Any]


class Bench:
    def __init__(self, data: Path, workdir: Path) -> None:
        self.data, self.workdir, self.kb = data, workdir, open_kb(data)
        self.splits = {s: read_corpus(require_part(data, s)) for s in ("train", "dev", *TESTS)}

    def run(self, extract: Extract, split: str) -> list[Document]:
        return extract([document.text for document in self.splits[split]])

    def score(self, extract: Extract, split: str, threshold: float = 0.0) -> Counts:
        return counts_at(self.splits[split], self.run(extract, split), threshold)

    def row(self, name: str, extract: Extract, parameters: int, *, tuned: bool) -> Row:
        """Dev warms the model up and, if it is `tuned`, chooses its threshold."""
        found = self.run(extract, "dev")
        threshold = best_threshold(self.splits["dev"], found)[0] if tuned else 0.0
        started = time.process_time()
        scores = {split: self.score(extract, split, threshold).to_dict() for split in TESTS}
        each = (time.process_time() - started) / sum(len(self.splits[split]) for split in TESTS)
        return {"model": name, "parameters": parameters, "cpu_ms": round(1000 * each, 2), **scores}

    def ngram(self, name: str, config: NGramConfig) -> NGramPredictor:
        """The output layer has the entities of all splits, a help that BED does not get."""
        entities = sorted({e for split in self.splits.values() for d in split for e in d.entities})
        train_ngram(config, self.data, self.kb, entities, self.workdir / name)
        return NGramPredictor(TrainedNGram.load(self.workdir / name), self.kb)


def plain(bench: Bench) -> Iterator[Row]:
    model = bench.ngram("plain", NGramConfig())
    yield bench.row("N-gram Attention", model.extract, _size(model.params), tuned=False)


def pretrained(bench: Bench) -> Iterator[Row]:
    model = bench.ngram("pretrained", NGramConfig(pretrained_embeddings=True))
    size = _size(model.params)
    yield bench.row("+ pretrained embeddings", model.extract, size, tuned=False)
    beams = [functools.partial(model.extract, name_weight=weight) for weight in NAME_WEIGHTS]
    beam = max(beams, key=lambda extract: bench.score(extract, "dev").f1)
    yield bench.row("+ beam search", beam, size, tuned=False) | beam.keywords
    yield bench.row("+ triple classifier", beam, size + _size(model.trained.transe), tuned=True)


def pipeline(bench: Bench) -> Iterator[Row]:
    model = Pipeline(bench.data, bench.kb, bench.workdir / "pipeline")
    yield bench.row("link, then classify", model.extract, model.parameters, tuned=True)


def bed(bench: Bench, checkpoint: Path) -> Row:
    trained = TrainedBed.load(checkpoint)
    predictor = make_extractor(trained, bench.kb)

    def extract(texts: Sequence[str]) -> list[Document]:
        documents = (Document(number, text) for number, text in enumerate(texts))
        return list(predictor.extract(documents, trained.threshold))

    return bench.row(checkpoint.name, extract, _size(trained.params), tuned=False)


def _size(params: Any) -> int:
    return sum(leaf.size for leaf in jax.tree.leaves(params))


BASELINES = {baseline.__name__: baseline for baseline in (plain, pretrained, pipeline)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--workdir", type=Path, default=Path("runs/baselines"))
    parser.add_argument("--checkpoint", type=Path, action="append", default=[])
    parser.add_argument("--only", action="append", choices=BASELINES)
    args = parser.parse_args()
    set_up_process(training=True)
    bench = Bench(args.data, args.workdir)
    for name in args.only or BASELINES:
        for row in BASELINES[name](bench):
            print(json.dumps(row), flush=True)
    for checkpoint in args.checkpoint:
        print(json.dumps(bed(bench, checkpoint)), flush=True)
