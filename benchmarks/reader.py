"""Scores the real `factlink extract` on whole documents, and prints a JSON object for each measure.

    python benchmarks/reader.py DATA [--split=dev] [--checkpoint=DIR] [--only=MEASURE]...
        [--kb=DIR] [--limit=N]

DATA holds the folders `knowledgenet`, `redocred`, `news`, `linking`, `coreference` and `wikidata`.
Beside it lie `tools/score.py`, `tools/cases.py` and `cases/texts.jsonl`. `linking` and
`coreference` have only a dev split. `--kb` is `wikidata/entities` as a built knowledge base, which
is otherwise built first. `--limit` takes the first lines of each file.
"""

import argparse
import dataclasses
import functools
import itertools
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from factlink_core.corpus.data_folder import require_part
from factlink_core.io import files


@dataclasses.dataclass
class Bench:
    data: Path
    split: str
    checkpoint: str | None
    kb: Path | None
    limit: int | None
    scratch: Path

    @functools.cached_property
    def large_kb(self) -> Path:
        if not self.kb:
            entities = require_part(self.data / "wikidata", "entities")
            _python("-m", "factlink", "kb", "build", entities, f"--output={self.scratch}/kb")
        return self.kb or self.scratch / "kb"

    def lines(self, path: Path) -> Path:
        """A copy of those that are used, in a folder of the same name, which the scorer goes by."""
        copy = self.scratch / path.parent.name / "texts.jsonl"
        copy.parent.mkdir(exist_ok=True)
        records = (record for _, record in files.read_records(path))
        files.write_records(copy, itertools.islice(records, self.limit))
        return copy

    def extract(self, texts: Path, *flags: str) -> tuple[Path, float]:
        """The output, and the seconds of the whole process."""
        output, started = self.scratch / "found.jsonl", time.monotonic()
        model = [f"--checkpoint={self.checkpoint}"] if self.checkpoint else []
        _python("-m", "factlink", "extract", texts, f"--output={output}", *model, *flags)
        return output, time.monotonic() - started

    def score(self, folder: str, split: str, *flags: str) -> dict[str, Any]:
        gold = self.lines(require_part(self.data / folder, split))
        output, seconds = self.extract(gold, *flags)
        said = _python(self.data.parent / "tools" / "score.py", gold, output)
        scores = {name.lower(): float(n) for name, n in re.findall(r"(\w+) ([\d.]+)", said)}
        return {"split": split, **scores, "seconds": round(seconds, 1)}


def knowledgenet(bench: Bench) -> dict[str, Any]:
    return bench.score("knowledgenet", bench.split, "--new_entities")


def redocred(bench: Bench) -> dict[str, Any]:
    return bench.score("redocred", bench.split, f"--kb={bench.data}/redocred", "--new_entities")


def news(bench: Bench) -> dict[str, Any]:
    return bench.score("news", bench.split, "--new_entities")


def linking(bench: Bench) -> dict[str, Any]:
    return bench.score("linking", "dev", f"--kb={bench.large_kb}")


def coreference(bench: Bench) -> dict[str, Any]:
    return bench.score("coreference", "gap_dev", "--new_entities")


def cases(bench: Bench) -> dict[str, Any]:
    texts = bench.lines(bench.data.parent / "cases" / "texts.jsonl")
    tool, model = bench.data.parent / "tools" / "cases.py", filter(None, [bench.checkpoint])
    *failures, last = _python(tool, texts, *model).splitlines()
    passed, count = map(int, re.findall(r"\d+", last))
    return {"passed": passed, "of": count, "failures": failures}


def _python(*words: object) -> str:
    command = [sys.executable, *map(str, words)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed: {done.stderr}")
    return done.stdout


MEASURES: dict[str, Callable[[Bench], dict[str, Any]]] = {
    measure.__name__: measure
    for measure in (knowledgenet, redocred, news, linking, coreference, cases)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--checkpoint")
    parser.add_argument("--only", action="append", choices=MEASURES)
    parser.add_argument("--kb", type=Path)
    parser.add_argument("--limit", type=int)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options = args.split, args.checkpoint, args.kb, args.limit
        bench = Bench(args.data.resolve(), *options, Path(folder))
        for name in args.only or MEASURES:
            print(json.dumps({name: MEASURES[name](bench)}), flush=True)
