"""Measures a large knowledge base beside a real one, and much text beside little.

    python benchmarks/scale.py DATA [--entities=10000000] [--workdir=DIR] [--only=kb|text]

DATA is a data folder. The large knowledge base has its entities, and more whose names and aliases
are drawn from the words of theirs. Each command is a process of its own, timed whole.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from factlink_core import files
from factlink_core.data_folder import require_part
from factlink_core.entries import read_entries

SENTENCES = 10_000


def measure(what: str, *words: object) -> None:
    started = time.monotonic()
    process = subprocess.Popen([sys.executable, "-m", "factlink", *map(str, words)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{what} failed.")
    seconds, megabytes = round(time.monotonic() - started, 1), usage.ru_maxrss // 1024
    print(json.dumps({"what": what, "seconds": seconds, "peak_mb": megabytes}), flush=True)


def generated(source: Path, count: int) -> Iterator[dict[str, Any]]:
    """Each is shaped as a real one, with each word of its names drawn by its real frequency."""
    real, rng = [entity for _, entity in read_entries(source)], random.Random(0)
    words = [word for entity in real for word in entity.name.split()]
    yield from (entity.to_dict() for entity in real)
    for number, like in zip(range(len(real), count), itertools.cycle(real)):
        sizes = (max(2, len(name.split())) for name in (like.name, *like.aliases))
        name, *aliases = (" ".join(rng.choices(words, k=size)) for size in sizes)
        yield {
            "id": f"G{number:09d}",
            "name": name,
            "description": like.description,
            "aliases": aliases,
        }


def main(args: argparse.Namespace) -> None:
    source, workdir = require_part(args.data, "entities"), args.workdir
    small, large, output = workdir / "small", workdir / "large", f"--output={workdir}/facts.jsonl"
    train = require_part(args.data, "train")

    def lines() -> Iterator[dict[str, Any]]:
        """Read anew each time: a child's peak memory starts at that of this process."""
        while True:
            yield from ({"text": line["text"]} for _, line in files.read_records(train))

    measure("build, real", "kb", "build", source, f"--output={small}", "--overwrite")
    if args.only != "kb":
        for megabytes in (2, 20):
            sizes = itertools.accumulate(len(json.dumps(line)) for line in lines())
            count = next(n for n, size in enumerate(sizes) if size > megabytes * 1e6)
            files.write_records(workdir / "text.jsonl", itertools.islice(lines(), count))
            measure(
                f"extract, {megabytes} MB",
                "extract",
                workdir / "text.jsonl",
                f"--kb={small}",
                output,
            )
    if args.only != "text":
        files.write_records(workdir / "large.jsonl", generated(source, args.entities))
        measure(
            "build, large",
            "kb",
            "build",
            workdir / "large.jsonl",
            f"--output={large}",
            "--overwrite",
        )
        files.write_records(workdir / "text.jsonl", itertools.islice(lines(), SENTENCES))
        for kb in (small, large):
            measure(
                f"extract, {kb.name} KB", "extract", workdir / "text.jsonl", f"--kb={kb}", output
            )
        files.write_records(workdir / "one.jsonl", [{"id": "added", "name": "Odile Varenne"}])
        measure("add, large", "kb", "add", large, workdir / "one.jsonl")
        measure("remove, large", "kb", "remove", large, "added")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--entities", type=int, default=10_000_000)
    parser.add_argument("--workdir", type=Path, default=Path("runs/scale"))
    parser.add_argument("--only", choices=("kb", "text"))
    main(parser.parse_args())
