"""The speed of the models and of the command, beside PyTorch and rank-bm25.

    python benchmarks/speed.py [DATA] [--only=PART,...]

DATA is a data folder (default: the bundled sample). It prints a JSON object for each measurement.
The parts: gru, lstm, routing, bed_train, bed_inference, bed_inference_cached, capsnet_train, start,
extract, candidates and latency. A GPU is used if there is one.
"""

import argparse
import dataclasses
import functools
import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import model_speed
import workloads
from flax.traverse_util import unflatten_dict
from processes import BUNDLED, measure
from rank_bm25 import BM25Okapi

from bed_jax import predictor
from bed_jax.candidates.mentions import capitalised_mentions
from bed_jax.checkpoint import TrainedBed
from bed_jax.variants import make_extractor
from factlink.cli.main import set_up_process
from factlink.inputs.resources import MODEL, SAMPLE
from factlink_core.corpus.data_folder import require_part
from factlink_core.corpus.documents import Document
from factlink_core.io import files
from factlink_core.kb.build import build_kb
from factlink_core.kb.entries import Entry
from factlink_core.text.passages import name_key, split_passages

SENTENCES, _FOR_RANK_BM25, _IN_PROCESS = 20_000, 100, 2_000
_CURIE = "--text=Marie Curie was born in Warsaw."

Rows = Iterator[dict[str, Any]]


class Bench:
    def __init__(self, data: Path, scratch: Path) -> None:
        self._data, self._scratch = data, scratch

    @functools.cached_property
    def kb(self) -> Any:
        return build_kb([require_part(self._data, "entities")], None, self._scratch / "kb")

    @functools.cached_property
    def trained(self) -> TrainedBed:
        return TrainedBed.load(MODEL)

    def texts(self, count: int) -> list[str]:
        """Spread evenly over the training split, which is repeated if it is too short."""
        texts = [line["text"] for _, line in files.read_records(require_part(self._data, "train"))]
        return list(itertools.islice(itertools.cycle(texts[:: len(texts) // count or 1]), count))

    @functools.cached_property
    def rank_bm25_seconds(self) -> float:
        """The paper's look-up alone, a sentence: one query for each capitalised span."""
        index = BM25Okapi([name_key(entity.name).split() for entity in self.kb])
        texts, started = self.texts(_FOR_RANK_BM25), time.perf_counter()
        for passage in itertools.chain.from_iterable(map(split_passages, texts)):
            spans = capitalised_mentions(passage)
            for a, b in spans:
                if not any(c <= a and b <= d and (c, d) != (a, b) for c, d in spans):
                    index.get_scores(name_key(passage.text(a, b)).split()).argsort()
        return (time.perf_counter() - started) / len(texts)

    def start(self) -> Rows:
        yield measure("--help", "--help")
        measure("one sentence, to fill the cache", "extract", BUNDLED, _CURIE)
        yield measure("one sentence", "extract", BUNDLED, _CURIE)

    def candidates(self) -> Rows:
        find, theirs = self.trained.make_finder(self.kb), self.rank_bm25_seconds
        texts, started = self.texts(_IN_PROCESS), time.perf_counter()
        for passage in itertools.chain.from_iterable(map(split_passages, texts)):
            find(passage)
        ours = (time.perf_counter() - started) / len(texts)
        row = {"ms": round(1e3 * ours, 2), "rank_bm25_ms": round(1e3 * theirs, 1)}
        yield {"what": "candidates", **row, "times_rank_bm25": round(theirs / ours)}

    def latency(self) -> Rows:
        """BED at the paper's size has random weights, and is stopped after two triples."""
        predictor.MAX_TRIPLES = workloads.TRIPLES
        predictor.logger.disabled = True
        for name, trained in {"bundled": self.trained, "bed_wiki": _as_paper(self.trained)}.items():
            extractor, times = make_extractor(trained, self.kb), []
            for number, text in enumerate(self.texts(300)):
                started = time.perf_counter()
                next(extractor.extract([Document(number, text)], trained.threshold))
                times.append(1e3 * (time.perf_counter() - started))
            median = round(statistics.median(times[100:]), 1)
            yield {"what": "one sentence, candidates included", "by": name, "ms": median}

    def extract(self) -> Rows:
        for size in (_IN_PROCESS, SENTENCES):  # The first fills the cache of compiled code.
            path = self._scratch / "texts.jsonl"
            files.write_records(path, ({"text": text} for text in self.texts(size)))
            flags = BUNDLED, f"--kb={self.kb.path}"
            row = measure(f"extract, {size:,} sentences", "extract", path, *flags)
        rate = SENTENCES / row["seconds"]
        row |= {"entities": len(self.kb), "distinct_sentences": len(set(self.texts(SENTENCES)))}
        row |= {"mb_of_text": round(path.stat().st_size / 1e6, 1), "per_second": round(rate)}
        yield row | {"times_rank_bm25": round(rate * self.rank_bm25_seconds)}


def _as_paper(bundled: TrainedBed) -> TrainedBed:
    weights, table = workloads.weights("bed"), "embedding/ids/embedding"
    weights[table] = weights[table][: len(bundled.vocabulary)]
    return dataclasses.replace(
        bundled,
        config=workloads.BED.config,
        relations={str(n): Entry(str(n), str(n)) for n in range(workloads.BED.relations)},
        params=unflatten_dict(weights, sep="/"),
    )


def main() -> None:
    parts = [*model_speed.TASKS, "start", "extract", "candidates", "latency"]
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=SAMPLE)
    parser.add_argument("--only", type=lambda text: text.split(","), default=parts)
    args = parser.parse_args()
    if unknown := set(args.only).difference(parts):
        parser.error(f"there is no part {min(unknown)}")
    if tasks := [task for task in model_speed.TASKS if task in args.only]:
        _print(model_speed.compare(tasks))
    set_up_process(training=False)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.data, Path(scratch))
        # Whole processes go first, while this one holds no GPU.
        for part in parts[len(model_speed.TASKS) :]:
            if part in args.only:
                _print(getattr(bench, part)())


def _print(rows: Rows) -> None:
    for row in rows:
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
