"""Rebuilds the bundled model. Run again, it resumes.

    python scripts/bundle_model.py DATA [WORKDIR]

DATA holds the folders `docred`, `wikidata` and `vectors` that the model card describes. A teacher
on a pretrained encoder learns from all corpora at once. It then fills in the labels that they leave
out, and the bundled model learns from the result.
"""

import dataclasses
import random
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from implied import learn_rules, with_implied
from twins import real_twins, written_twins

from bed_jax.checkpoint import TrainedBed
from bed_jax.config import BedConfig
from bed_jax.training.run import train_bed
from factlink.cli.main import set_up_process
from factlink.inputs.resources import MODEL, PRESETS, SAMPLE
from factlink_core.corpus.data_folder import require_part
from factlink_core.corpus.documents import Document, read_corpus, write_corpus
from factlink_core.io import files
from factlink_core.kb.build import open_kb
from factlink_core.kb.entries import read_entries
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import name_key
from factlink_core.training.checkpoint import save_checkpoint
from factlink_core.training.config import load_preset, with_settings

TEACHER = "epochs=1", "unlabelled_weight=0.15", "dropout=0", "token_dropout=0.02"
STUDENT = (
    "epochs=3",
    "swap_entities=0.2",
    "dropout=0.1",
    "unlabelled_weight=0.15",
    "min_precision=0.66",
)
CANDIDATE_ODDS = 0.0025
"""Set after training. It halves the candidates, and loses about one link in 800."""

Corpora = dict[str, tuple[Path | None, list[Document]]]
"""Each folder's knowledge base, or None for that of the folder before, and its training texts."""


def corpora(data: Path, described: Path) -> dict[str, Corpora]:
    """What the teacher and the student train on. A text that is repeated weighs more."""
    docred, wikidata, rng = data / "docred", data / "wikidata", random.Random(0)
    complete = [dataclasses.replace(d, complete=True) for d in _read(docred, "train")]
    aligned = [dataclasses.replace(d, aligned=True) for d in _read(wikidata, "train")]
    rules = learn_rules(complete)
    partial = [with_implied(document, rules) for document in _read(docred, "train_partial")]
    extra, sample = _read(wikidata, "extra_train"), _read(SAMPLE, "train")
    bare = [Document(document.id, document.text) for document in (complete + partial)[::3]]
    complete, partial = ([d for d in part if len(d.named) > 1] for part in (complete, partial))
    with_facts, without = ([d for d in partial if bool(d.triples) == b] for b in (True, False))

    docred_kb, wikidata_kb = open_kb(docred), open_kb(wikidata)
    _write_described(docred, wikidata_kb, described)
    docred_twins = list(written_twins(complete + partial, docred_kb, 20, rng))
    twins = [*written_twins(aligned + extra, wikidata_kb, 50, rng), *real_twins(aligned[::3], rng)]
    return {
        "teacher": {
            "docred": (docred, 5 * complete + 4 * with_facts + without),
            "docred_twins": (None, docred_twins[::2]),
            "docred_described": (described, 4 * complete),
            "aligned": (wikidata, _at_most(800, aligned, rng)),
            "extra": (None, _at_most(300, extra, rng)),
            "twins": (None, twins[::3]),
        },
        "student": {
            "docred": (docred, 3 * complete + 2 * with_facts + without[1::2]),
            "docred_twins": (None, docred_twins),
            "docred_described": (described, complete),
            "sample": (SAMPLE, sample),
            "aligned": (wikidata, _at_most(1400, aligned, random.Random(1))),
            "extra": (None, _at_most(450, extra, random.Random(1))),
            "twins": (None, twins),
            "unlabelled": (None, bare),
        },
    }


def write_folders(parent: Path, own: Corpora) -> None:
    for number, (name, (kb, documents)) in enumerate(own.items()):
        folder = parent / f"{number}_{name}"
        write_corpus(folder / "train.jsonl", documents)
        for part in ("entities", "relations", *(["dev"] if number == 0 else [])) if kb else ():
            shutil.copy(require_part(kb or folder, part), folder)


def train(preset: str, settings: Iterable[str], data: Path, workdir: Path) -> None:
    config = with_settings(load_preset(PRESETS / f"{preset}.py"), settings)
    assert isinstance(config, BedConfig)
    first, *more = sorted(data.iterdir())
    train_bed(config, first, workdir, more)


def main(data: Path, workdir: Path = Path("runs/bundled")) -> None:
    folders, teacher, student = workdir / "data", workdir / "teacher", workdir / "student"
    if not folders.exists():
        with files.replacing_folder(folders) as scratch:
            for name, own in corpora(data, scratch / "described").items():
                write_folders(scratch / name, own)
    train("bed_base", TEACHER, folders / "teacher", teacher)
    vectors = data / "vectors" / "glove.6B.50d.txt.gz"
    settings = *STUDENT, f"teacher={teacher}", f"vectors={vectors}"
    train("bed_pairs", settings, folders / "student", student)

    # The package should hold no path of the machine that trained it.
    trained = TrainedBed.load(student)
    config = dataclasses.replace(
        trained.config, teacher=teacher.name, vectors=vectors.name, candidate_odds=CANDIDATE_ODDS
    )
    with files.replacing_folder(MODEL, overwrite=True) as folder:
        save_checkpoint(folder, dataclasses.replace(trained, config=config).to_checkpoint())


def _read(folder: Path, part: str) -> list[Document]:
    return read_corpus(require_part(folder, part))


def _at_most(count: int, documents: list[Document], rng: random.Random) -> list[Document]:
    """A sample of up to `count` texts for each relation that comes first in one."""
    groups = defaultdict(list)
    for document in documents:
        groups[document.triples[0].relation].append(document)
    return [d for group in groups.values() for d in rng.sample(group, min(count, len(group)))]


def _write_described(docred: Path, wikidata: KnowledgeBase, folder: Path) -> None:
    """DocRED's entities with their namesakes' descriptions, so that these tell no corpus apart."""
    entities = []
    for _, entity in read_entries(require_part(docred, "entities")):
        namesakes = wikidata.named(name_key(entity.name), 1)
        description = wikidata[namesakes[0].entity].description if namesakes else ""
        entities.append(entity.to_dict() | {"description": description})
    files.write_records(folder / "entities.jsonl", entities)
    shutil.copy(require_part(docred, "relations"), folder)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    set_up_process(training=True)
    main(*map(Path, sys.argv[1:]))
