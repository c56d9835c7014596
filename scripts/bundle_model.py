"""Makes the bundled model from a finished run of `bed_small`.

    python scripts/bundle_model.py runs/bed_small

Wikipedia's labels are often true of the entities but not stated, so the run alone guesses from who
is named. It goes on for one epoch with the bundled sample's plain sentences mixed in, most of them
with other entities swapped in, for which only the wording gives the relation.
"""

import dataclasses
import logging
import random
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from bed_jax.trained import TrainedBed
from bed_jax.training import KB, train_bed
from factlink.resources import MODEL, SAMPLE
from factlink_core import files
from factlink_core.allocator import keep_freed_memory
from factlink_core.checkpoint import save_checkpoint
from factlink_core.corpus import Document, Span, Triple, read_corpus, write_corpus
from factlink_core.data_folder import require_part
from factlink_core.kb import KnowledgeBase
from factlink_core.workdir import recorded_data

EVERY_NTH_TEXT, PLAIN_COPIES, SWAPPED_COPIES = 4, 3, 8

Pools = dict[tuple[str, int], list[str]]
"""The entities that are the head (0) or the tail (1) of each relation."""


def pools_of(documents: Iterable[Document]) -> Pools:
    pools = defaultdict(list)
    for triple in (triple for document in documents for triple in document.triples):
        for side, (entity, _) in enumerate(triple.ends):
            pools[triple.relation, side].append(entity)
    return pools


def swapped(document: Document, pools: Pools, kb: KnowledgeBase, rng: random.Random) -> Document:
    """The document with each entity replaced by another that has the same role somewhere."""
    new: dict[str, str] = {}
    places: dict[Span, str] = {}
    for triple in document.triples:
        for side, (entity, span) in enumerate(triple.ends):
            if entity not in new:
                options = rng.choices(pools[triple.relation, side], k=20)
                new[entity] = next((e for e in options if e not in new.values()), entity)
            if span:
                places[span] = new[entity]
    text, end, moved = "", 0, dict[Span | None, Span]()
    for span, entity in sorted(places.items()):
        text += document.text[end : span[0]] + (name := kb[entity].name)
        moved[span], end = (len(text) - len(name), len(text)), span[1]
    triples = tuple(
        Triple(new[t.head], t.relation, new[t.tail], moved[t.head_span], moved[t.tail_span])
        for t in document.triples
    )
    return Document(document.id, text + document.text[end:], triples)


def main(run: Path) -> None:
    data = recorded_data(run) or sys.exit(f"{run}: not a workdir.")
    mixed, workdir = (run.with_name(f"{run.name}_{end}") for end in ("mixed", "bundled"))
    real, sample = read_corpus(require_part(data, "train")), read_corpus(SAMPLE / "train.jsonl")
    kb, rng = KnowledgeBase(run / KB), random.Random(0)
    copies = [
        swapped(document, pools, kb, rng)
        for pools in (pools_of(real), pools_of(sample))
        for document in sample * SWAPPED_COPIES
    ]
    write_corpus(mixed / "train.jsonl", real[::EVERY_NTH_TEXT] + sample * PLAIN_COPIES + copies)
    for source in (require_part(data, part) for part in ("dev", "entities", "relations")):
        shutil.copyfile(source, mixed / source.name)

    config = TrainedBed.load(run).config
    config = dataclasses.replace(config, start_from=str(run), epochs=1, learning_rate=8e-4)
    train_bed(config, mixed, workdir)

    # The package should hold no path of the machine that trained it.
    config = dataclasses.replace(config, start_from=run.name)
    trained = dataclasses.replace(TrainedBed.load(workdir), config=config)
    with files.replacing_folder(MODEL) as folder:
        save_checkpoint(folder, trained.to_checkpoint())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    keep_freed_memory()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("factlink_core").setLevel(logging.INFO)
    main(Path(sys.argv[1]))
