"""How many facts a model finds in the text that it was trained on, beyond those that were known.

    python benchmarks/discovery.py DATA [WORKDIR]

Some texts of DATA's `test` are labelled with 70% of their facts, as `factlink label` would. The
other facts are to be found. It prints their counts as a JSON object.
"""

import dataclasses
import json
import random
import sys
from pathlib import Path

from bed_jax.checkpoint import TrainedBed
from bed_jax.config import BedConfig
from bed_jax.training.run import train_bed
from bed_jax.variants import make_extractor
from factlink.cli.main import set_up_process
from factlink.data.labelling import label_sentences, write_data_folder
from factlink.inputs.resources import MODEL, PRESETS
from factlink_core.corpus.data_folder import require_part
from factlink_core.corpus.documents import Document, read_corpus
from factlink_core.io import files
from factlink_core.kb.build import open_kb
from factlink_core.metrics import Counts
from factlink_core.training.config import load_preset

TEXTS, KNOWN = 1000, 0.7


def main(data: Path, workdir: Path = Path("runs/discovery")) -> None:
    kb, preset, rng = open_kb(data), load_preset(PRESETS / "bed_finetune.py"), random.Random(0)
    assert isinstance(preset, BedConfig)
    gold = rng.sample(read_corpus(require_part(data, "test")), TEXTS)
    texts = [Document(document.id, document.text) for document in gold]
    facts = {fact for document in gold for fact in document.facts}
    known = set(rng.sample(sorted(facts), round(KNOWN * len(facts))))
    if not (folder := workdir / "data").exists():
        with files.replacing_folder(folder) as scratch:
            write_data_folder(scratch, label_sentences(texts, kb, known), kb, kb.relations)
    train_bed(dataclasses.replace(preset, start_from=str(MODEL)), folder, run := workdir / "run")
    trained = TrainedBed.load(run)
    extracted = make_extractor(trained, kb).extract(texts, trained.threshold)
    found = {fact for document in extracted for fact in document.facts}
    print(json.dumps(Counts.of([(facts - known, found - known)]).to_dict()))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    set_up_process(training=True)
    main(*map(Path, sys.argv[1:]))
