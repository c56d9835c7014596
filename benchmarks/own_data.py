"""How much data a new domain needs. It resumes.

    python benchmarks/own_data.py DATA [WORKDIR] [--split=dev] [--texts=100] [--set KEY=VALUE]

It trains `bed_finetune` on some of DATA's texts, and prints a JSON object for each number of them.
With none, the relations are read from their names. Training sees a few hundred texts of `dev`, and
`--split=dev` scores others.
"""

import argparse
import dataclasses
import json
import random
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import factlink
from factlink.cli.main import set_up_process
from factlink.data.evaluation import evaluate
from factlink.inputs.resources import find_checkpoint, preset_path
from factlink_core.corpus.data_folder import require_part
from factlink_core.corpus.documents import Document, read_corpus, write_corpus
from factlink_core.io import files
from factlink_core.training.config import load_preset, with_settings
from factlink_core.training.run_record import read_progress
from reader_jax.config import ReaderConfig
from reader_jax.training.task import train_reader

DEV = 600


def shuffled(data: Path, split: str) -> list[Document]:
    documents = read_corpus(require_part(data, split))
    random.Random(0).shuffle(documents)
    return documents


def write_folder(
    folder: Path, data: Path, train: Iterable[Document], dev: Iterable[Document]
) -> None:
    """A data folder with these texts, and the knowledge base of `data`."""
    if not folder.exists():
        with files.replacing_folder(folder) as scratch:
            write_corpus(scratch / "train.jsonl", train)
            write_corpus(scratch / "dev.jsonl", dev)
            for part in ("entities", "relations"):
                shutil.copy(require_part(data, part), scratch)


def finetune(folder: Path, workdir: Path, settings: Sequence[str] = ()) -> None:
    config = with_settings(load_preset(preset_path("bed_finetune")), settings)
    assert isinstance(config, ReaderConfig)
    start = str(find_checkpoint(config.start_from))
    train_reader(dataclasses.replace(config, start_from=start), folder, workdir)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workdir", type=Path, nargs="?", default=Path("runs/own_data"))
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--texts", type=int, action="append")
    parser.add_argument("--set", action="append", default=[])
    args = parser.parse_args()
    set_up_process(batch_job=True)
    train, dev = shuffled(args.data, "train"), shuffled(args.data, "dev")
    scored = dev[DEV : 3 * DEV] if args.split == "dev" else shuffled(args.data, "test")
    for size in args.texts or [0, 100, 1000, len(train)]:
        folder, run = args.workdir / f"data_{size}", args.workdir / f"run_{size}"
        if size:  # Whoever labels few texts labels few for dev, too.
            write_folder(folder, args.data, train[:size], dev[: min(DEV, size // 2)])
            finetune(folder, run, args.set)
        extractor = factlink.load(run if size else None, args.data, new_relations=not size)
        report = evaluate(extractor, scored, train[:size])
        row = {"texts": size, "seconds": round(read_progress(run).seconds)}
        row |= {key: report[key] for key in ("precision", "recall", "f1", "threshold")}
        print(json.dumps(row | {"lookup": report.get("lookup", {}).get("f1")}), flush=True)


if __name__ == "__main__":
    main()
