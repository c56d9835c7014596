"""The paper's NEW experiment (section 4.4): a test set of entities that training never shows."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from factlink_core.corpus.data_folder import find_part, require_part
from factlink_core.corpus.documents import Document, read_corpus, write_corpus
from factlink_core.errors import FactlinkError
from factlink_core.io import files


def choose_novel(
    known: Sequence[Document], test: Sequence[Document], count: int, seed: int
) -> set[str]:
    """Test entities, drawn first from those that `known` lacks, then from its rarest."""
    uses = Counter(entity for document in known for entity in document.entities)
    pool = sorted({entity for document in test for entity in document.entities})
    shuffled = [pool[i] for i in np.random.default_rng(seed).permutation(len(pool))]
    return set(sorted(shuffled, key=uses.__getitem__)[:count])


def write_new_split(data: Path, output: Path, count: int, seed: int) -> dict[str, int]:
    """Writes a data folder with `test_new`, whose novel entities are in no train or dev triple."""
    files.require_vacant(output)
    splits = {part: read_corpus(require_part(data, part)) for part in ("train", "dev", "test")}
    novel = choose_novel(splits["train"] + splits["dev"], splits["test"], count, seed)
    if len(novel) < count:
        raise FactlinkError(
            f"{data}: the test split has only {len(novel)} entities. Lower --entities."
        )
    written = {
        "train": [document for document in splits["train"] if not document.entities & novel],
        "dev": [document for document in splits["dev"] if not document.entities & novel],
        "test": splits["test"],
        "test_new": [document for document in splits["test"] if document.entities & novel],
    }
    if not written["train"] or not written["dev"]:
        raise FactlinkError(f"{data}: no train or dev text would be left. Lower --entities.")
    with files.replacing_folder(output) as folder:
        for part, documents in written.items():
            write_corpus(folder / f"{part}.jsonl", documents)
        for source in filter(None, (find_part(data, "entities"), find_part(data, "relations"))):
            shutil.copyfile(source, folder / source.name)
    removed = sum(len(splits[part]) - len(written[part]) for part in ("train", "dev"))
    return {part: len(documents) for part, documents in written.items()} | {"removed": removed}
