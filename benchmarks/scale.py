"""Measures a large knowledge base beside a real one, and a long document beside a short one.

    python benchmarks/scale.py DATA [--entities=10000000] [--workdir=DIR] [--only=kb|text]

DATA is a data folder. The large knowledge base has its entities, and more whose names and aliases
are drawn from the words of theirs. Each command is a process of its own, timed whole.
"""

import argparse
import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from processes import BUNDLED, measure

from factlink_core.corpus.data_folder import require_part
from factlink_core.io import files
from factlink_core.kb.entries import read_entries

SENTENCES = 10_000

Rows = Iterator[dict[str, Any]]


def generated(source: Path, count: int) -> Rows:
    """Each is shaped as a real one, with each word of its names drawn by its real frequency."""
    real, rng = [entity for _, entity in read_entries(source)], random.Random(0)
    words = [word for entity in real for word in entity.name.split()]
    yield from (entity.to_dict() for entity in real)
    for number, like in zip(range(len(real), count), itertools.cycle(real)):
        sizes = (max(2, len(name.split())) for name in (like.name, *like.aliases))
        name, *aliases = (" ".join(rng.choices(words, k=size)) for size in sizes)
        row = {"id": f"G{number:09d}", "name": name, "description": like.description}
        yield row | {"aliases": aliases}


def long_document(texts: list[str], workdir: Path) -> Rows:
    for megabytes in (2, 20):
        whole = "\n".join(texts).encode()
        cut = (whole * (1 + 20_000_000 // len(whole)))[: megabytes * 10**6].rpartition(b"\n")[0]
        (path := workdir / "text.txt").write_bytes(cut)
        yield measure(f"extract, {megabytes} MB as one document", "extract", path, *_flags(workdir))


def large_kb(texts: list[str], source: Path, entities: int, workdir: Path) -> Rows:
    large, lines = workdir / "large", workdir / f"entities_{entities}.jsonl"
    if not lines.exists():
        files.write_records(lines, generated(source, entities))
    yield measure("build, large", "kb", "build", lines, f"--output={large}", "--overwrite")
    spread = texts[:: len(texts) // SENTENCES or 1][:SENTENCES]
    files.write_records(path := workdir / "text.jsonl", ({"text": text} for text in spread))
    for kb in ("small", "large"):
        yield measure(f"extract, {kb} KB", "extract", path, *_flags(workdir, kb))
    files.write_records(workdir / "one.jsonl", [{"id": "added", "name": "Odile Varenne"}])
    yield measure("add, large", "kb", "add", large, workdir / "one.jsonl")
    yield measure("remove, large", "kb", "remove", large, "added")


def measurements(args: argparse.Namespace) -> Rows:
    source, small = require_part(args.data, "entities"), args.workdir / "small"
    texts = [line["text"] for _, line in files.read_records(require_part(args.data, "train"))]
    yield measure("build, real", "kb", "build", source, f"--output={small}", "--overwrite")
    if args.only != "kb":
        yield from long_document(texts, args.workdir)
    if args.only != "text":
        yield from large_kb(texts, source, args.entities, args.workdir)


def _flags(workdir: Path, kb: str = "small") -> tuple[str, ...]:
    return BUNDLED, f"--kb={workdir / kb}", f"--output={workdir / 'facts.jsonl'}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--entities", type=int, default=10_000_000)
    parser.add_argument("--workdir", type=Path, default=Path("runs/scale"))
    parser.add_argument("--only", choices=("kb", "text"))
    for row in measurements(parser.parse_args()):
        print(json.dumps(row), flush=True)
