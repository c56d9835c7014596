"""How many facts a model finds in the text that it was trained on, beyond those that were known.

    python benchmarks/discovery.py DATA [WORKDIR] [--set KEY=VALUE]

Some texts of DATA's `dev` are labelled with 70% of their facts, as `factlink label` would. The
other facts are to be found. It prints a JSON object.
"""

import argparse
import json
import random
from pathlib import Path

from own_data import finetune, shuffled

import factlink
from factlink.cli.main import set_up_process
from factlink.data.labelling import label_sentences, write_data_folder
from factlink_core.corpus.documents import Document
from factlink_core.io import files
from factlink_core.kb.build import open_kb
from factlink_core.metrics import Counts

TEXTS, KNOWN = 1000, 0.7


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workdir", type=Path, nargs="?", default=Path("runs/discovery"))
    parser.add_argument("--set", action="append", default=[])
    args = parser.parse_args()
    set_up_process(batch_job=True)
    kb, gold = open_kb(args.data), shuffled(args.data, "dev")[:TEXTS]
    texts = [Document(document.id, document.text) for document in gold]
    facts = {fact for document in gold for fact in document.facts}
    known = set(random.Random(0).sample(sorted(facts), round(KNOWN * len(facts))))
    if not (folder := args.workdir / "data").exists():
        with files.replacing_folder(folder) as scratch:
            write_data_folder(scratch, label_sentences(texts, kb, known), kb, kb.relations)
    finetune(folder, run := args.workdir / "run", args.set)
    extractor = factlink.load(run, kb.path)
    found = {fact for document in extractor.extract(texts) for fact in document.facts}
    counts = Counts.of([(facts - known, found - known)])
    print(json.dumps(counts.to_dict() | {"threshold": extractor.threshold}))


if __name__ == "__main__":
    main()
