"""Makes the bundled model from a finished run of `bed_small`.

    python scripts/bundle_model.py runs/bed_small DATA_FOLDER

Wikipedia's sentences are long and mostly about little-known entities, and their labels are often
not stated. So the run goes on briefly with the bundled sample's plain sentences mixed in.
"""

import dataclasses
import logging
import shutil
import sys
from pathlib import Path

from bed_jax.trained import TrainedBed
from bed_jax.training import train_bed
from factlink.resources import MODEL, SAMPLE
from factlink_core import files
from factlink_core.allocator import keep_freed_memory
from factlink_core.checkpoint import save_checkpoint
from factlink_core.corpus import read_corpus, write_corpus
from factlink_core.data_folder import require_part

SAMPLE_REPEATS, EVERY_NTH_TEXT = 8, 5


def main(run: Path, data: Path) -> None:
    mixed, workdir = (run.with_name(f"{run.name}_{end}") for end in ("mixed", "bundled"))
    real = read_corpus(require_part(data, "train"))[::EVERY_NTH_TEXT]
    write_corpus(mixed / "train.jsonl", real + read_corpus(SAMPLE / "train.jsonl") * SAMPLE_REPEATS)
    for source in (require_part(data, part) for part in ("dev", "entities", "relations")):
        shutil.copyfile(source, mixed / source.name)

    config = TrainedBed.load(run).config
    config = dataclasses.replace(config, start_from=str(run), epochs=1, learning_rate=6e-4)
    train_bed(config, mixed, workdir)

    # The package should hold no path of the machine that trained it.
    config = dataclasses.replace(config, start_from=run.name)
    trained = dataclasses.replace(TrainedBed.load(workdir), config=config)
    with files.replacing_folder(MODEL) as folder:
        save_checkpoint(folder, trained.to_checkpoint())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    keep_freed_memory()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("factlink_core").setLevel(logging.INFO)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
