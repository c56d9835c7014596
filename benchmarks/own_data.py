"""How much data a new domain needs, from the bundled model and from scratch. It resumes.

    python benchmarks/own_data.py DATA [WORKDIR]

It prints a JSON object for each run, with the scores on DATA's `test`.
"""

import dataclasses
import json
import random
import shutil
import sys
from pathlib import Path

import factlink
from bed_jax.config import BedConfig
from bed_jax.training.run import train_bed
from factlink.cli.main import set_up_process
from factlink.data.evaluation import evaluate
from factlink.inputs.resources import MODEL, PRESETS
from factlink_core.corpus.data_folder import require_part
from factlink_core.corpus.documents import read_corpus, write_corpus
from factlink_core.io import files
from factlink_core.kb.build import open_kb
from factlink_core.training.config import load_preset, with_settings

RUNS = {
    100: ["epochs=30"],
    1000: ["epochs=12"],
    None: ["epochs=10", "batch_size=32"],
}
"""Settings, by the number of examples. None is all."""
DEV = 600


def main(data: Path, workdir: Path = Path("runs/own_data")) -> None:
    kb, preset = open_kb(data), load_preset(PRESETS / "bed_finetune.py")
    assert isinstance(preset, BedConfig)
    train, dev, test = (read_corpus(require_part(data, s)) for s in ("train", "dev", "test"))
    for split in (train, dev):
        random.Random(0).shuffle(split)
    for size, settings in RUNS.items():
        if not (folder := workdir / f"data_{size or 'all'}").exists():
            with files.replacing_folder(folder) as scratch:
                write_corpus(scratch / "train.jsonl", train[:size])
                write_corpus(scratch / "dev.jsonl", dev[:DEV])
                for part in ("entities", "relations"):
                    shutil.copy(require_part(data, part), scratch)
        for start, path in (("bundled", str(MODEL)), ("scratch", "")):
            config = dataclasses.replace(with_settings(preset, settings), start_from=path)
            train_bed(config, folder, run := workdir / f"{start}_{size or 'all'}")
            report = evaluate(factlink.load(run, kb.path), test, train[:size])
            scores = {key: report[key] for key in ("precision", "recall", "f1")}
            row = {"examples": len(train[:size]), "from": start, "lookup": report["lookup"]["f1"]}
            print(json.dumps(row | scores), flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    set_up_process(training=True)
    main(*map(Path, sys.argv[1:]))
