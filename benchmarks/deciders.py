"""Compares the ways to decide on one corpus, and prints a JSON object for each. It resumes.

    python benchmarks/deciders.py DATA VECTORS [WORKDIR]

Each model trains on DATA's `train` alone, from the word vectors in the file VECTORS.
"""

import dataclasses
import json
import sys
from pathlib import Path
from typing import Any

from bed_jax.checkpoint import TrainedBed
from bed_jax.training.run import train_bed
from bed_jax.variants import make_extractor
from capsnet_jax.task import train_capsnet
from factlink.cli.main import set_up_process
from factlink.inputs.resources import PRESETS
from factlink.jobs.verifier import Verifier
from factlink_core.corpus.data_folder import require_part
from factlink_core.corpus.documents import Document, read_corpus
from factlink_core.kb.build import open_kb
from factlink_core.metrics import Counts, best_threshold
from factlink_core.training.config import load_preset, with_settings

SETTINGS = {
    "bed_small": ["epochs=12"],
    "bed_pairs": ["epochs=12"],
    "capsnet_nyt": ["epochs=3", "markers=true", "dropout=0.3"],
}
BEAM, LOWEST = 4, 0.05


def main(data: Path, vectors: Path, workdir: Path = Path("runs/deciders")) -> None:
    for preset, settings in SETTINGS.items():
        config: Any = with_settings(
            load_preset(PRESETS / f"{preset}.py"), [*settings, f"vectors={vectors}"]
        )
        (train_capsnet if preset == "capsnet_nyt" else train_bed)(config, data, workdir / preset)
    greedy, pairs = (TrainedBed.load(workdir / preset) for preset in ("bed_small", "bed_pairs"))
    beam = dataclasses.replace(greedy, config=dataclasses.replace(greedy.config, beam=BEAM))
    verifier = Verifier(workdir / "capsnet_nyt", greedy.relations.keys())
    kb, (dev, test) = open_kb(data), (read_corpus(require_part(data, s)) for s in ("dev", "test"))
    verify: Any
    for name, trained, verify in (
        ("decoder, greedy", greedy, iter),
        ("decoder, beam search", beam, iter),
        ("decoder, greedy, and verifier", greedy, verifier),
        ("pair scorer", pairs, iter),
        ("pair scorer and verifier", pairs, verifier),
    ):
        extract, lowest = make_extractor(trained, kb).extract, LOWEST * (trained is pairs)
        threshold, on_dev = best_threshold(dev, list(verify(extract(_bare(dev), lowest))))
        found = zip(test, verify(extract(_bare(test), threshold)), strict=True)
        on_test = Counts.of((gold.facts, guess.facts) for gold, guess in found)
        print(
            json.dumps({"way": name, "dev": on_dev.to_dict(), "test": on_test.to_dict()}),
            flush=True,
        )


def _bare(documents: list[Document]) -> list[Document]:
    return [Document(document.id, document.text) for document in documents]


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    set_up_process(training=True)
    main(*map(Path, sys.argv[1:]))
