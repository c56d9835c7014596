"""Trains the readers `base` and `small`, each into WORK/NAME/packed. Run it again to resume.

    python scripts/build_models.py DATA WORK [--until=base]

DATA holds the public corpora that the model card lists. WORK is a folder outside the checkout.
`docs/reader.md` explains the stages.
"""

import argparse
import dataclasses
import functools
import logging
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import own_corpus
import public_data
from public_data import Line
from teaching import taught, taught_by_sentence

from factlink.cli.main import set_up_process
from factlink.inputs.resources import preset_path
from factlink_core.io import files
from factlink_core.kb.build import empty_kb
from factlink_core.training.checkpoint import save_checkpoint
from factlink_core.training.config import load_preset
from reader_jax.checkpoint import TrainedReader
from reader_jax.config import ReaderConfig
from reader_jax.extractor import ReaderExtractor, load_reader
from reader_jax.training.task import train_reader

logger = logging.getLogger("factlink")

_NOT_IN_OUR_CORPUS = "P31", "P279", "P1198"
_EPOCHS = {"draft": 1, "base": 2, "small": 2}


class Corpus(NamedTuple):
    lines: Callable[[str], Iterable[Line]]
    """Takes "train" or "dev"."""
    repeats: int
    has_dev: bool = False
    entities: str = ""
    marks_names: bool = False


class Recipe:
    def __init__(self, data: Path, work: Path) -> None:
        self._data, self._work, own = data, work, own_corpus.read()
        self._ours = [relation.id for relation in own_corpus.read_relations().values()]
        self._trained = [*self._ours, *_NOT_IN_OUR_CORPUS]
        self._texts = {
            line["id"]: {key: line.get(key) for key in ("id", "name", "description", "tail_type")}
            for name in ("wikidata/relations", "more/relations", "properties")
            for line in public_data.read(data, name)
        }
        unseen = public_data.read(data, "more/unseen_dev") + public_data.read(
            data, "more/unseen_test"
        )
        self._unseen = {triple["relation"] for line in unseen for triple in line["triples"]}
        train = [line for line in own if not own_corpus.is_dev(line)]
        self._companions = public_data.companion_facts(
            [train, list(public_data.redocred(data, "train"))]
        )
        redocred = functools.partial(public_data.redocred, data)
        self.corpora = {
            "own": Corpus(
                lambda split: (x for x in own if own_corpus.is_dev(x) == (split == "dev")),
                4,
                True,
                "",
                True,
            ),
            "redocred": Corpus(redocred, 4, True, "redocred/entities", True),
            "redocred_partial": Corpus(lambda _: redocred("train_partial"), 1, False, "", True),
            "knowledgenet": Corpus(functools.partial(public_data.knowledgenet, data), 4, True),
            "more": Corpus(lambda _: public_data.more(data), 1),
            "wikidata": Corpus(
                lambda _: _spread(list(public_data.wikidata(data, 1)), 24_000),
                1,
                False,
                "wikidata/entities",
            ),
            "gap": Corpus(lambda _: public_data.gap(data), 1),
            "litbank": Corpus(lambda _: _spread(list(public_data.litbank(data)), 50), 1),
        }

    def train(self, stage: str, epochs: int, teacher: Path | None) -> Path:
        preset = "reader_small" if stage == "small" else "reader_base"
        config, corpora = load_preset(preset_path(preset)), dict(self.corpora)
        assert isinstance(config, ReaderConfig)
        if stage == "small":
            corpora["wikidata"] = corpora["wikidata"]._replace(
                lines=lambda _: public_data.wikidata(self._data, 2)
            )
        folders = []
        for name, corpus in corpora.items():
            if teacher or corpus.marks_names:
                folder = self._work / stage / "data" / name
                if not folder.exists():
                    logger.info("Preparing %s.", folder)
                    self._write(
                        folder, corpus, None if name == "own" else teacher, stage == "small"
                    )
                folders += [folder] * corpus.repeats
        workdir = self._work / stage / "run"
        if stage == "base":
            config = dataclasses.replace(config, start_from=str(teacher))
        train_reader(dataclasses.replace(config, epochs=epochs), folders[0], workdir, folders[1:])
        return workdir

    def _write(self, folder: Path, corpus: Corpus, teacher: Path | None, imitate: bool) -> None:
        splits = {
            split: list(corpus.lines(split)) for split in ("train", "dev")[: 1 + corpus.has_dev]
        }
        train = [x for x in splits["train"] if self._unseen.isdisjoint(_relations([x]))]
        own = set(self._ours) if folder.name == "own" else _relations(train)
        if not folder.name.startswith("redocred"):
            train = [self._companions(line, folder.name == "own") for line in train]
        if teacher:
            known = own if corpus.marks_names else set(self._trained)
            train = [x | {"covered": known} for x in train]
            train = list(taught(_load(teacher), train, imitate=imitate))
            if corpus.marks_names and not imitate:
                train = list(taught_by_sentence(_load(teacher), train))
            train = [x | {"covered": None} for x in train]
        splits["train"], covered = train, set(self._ours) if imitate and teacher else own
        with files.replacing_folder(folder) as scratch:
            for split, lines in splits.items():
                files.write_records(scratch / f"{split}.jsonl", lines)
            used = covered | _relations(splits["train"]) | _relations(splits.get("dev", []))
            ids = [*(r for r in self._trained if r in used), *sorted(used - set(self._trained))]
            files.write_records(
                scratch / "relations.jsonl",
                (
                    self._texts[r] | {"trained": r in self._trained, "labelled": r in covered}
                    for r in ids
                ),
            )
            if corpus.entities:
                shutil.copyfile(
                    self._data / f"{corpus.entities}.jsonl.gz", scratch / "entities.jsonl.gz"
                )


def _relations(lines: Iterable[Line]) -> set[str]:
    triples = (
        t for line in lines for key in ("triples", "denied", "unsure") for t in line.get(key, [])
    )
    return {id_.lstrip("-") for t in triples for id_ in (t["relation"], *t.get("or", []))}


def _spread(lines: list[Line], count: int) -> list[Line]:
    return [lines[number * len(lines) // count] for number in range(count)]


@functools.cache
def _load(checkpoint: Path) -> ReaderExtractor:
    return load_reader(checkpoint, empty_kb(), False)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--until", choices=list(_EPOCHS), default="small")
    args = parser.parse_args()
    set_up_process(training=True)
    recipe, teacher = Recipe(args.data, args.work), None
    for stage, epochs in _EPOCHS.items():
        teacher = recipe.train(stage, epochs, teacher)
        with files.replacing_folder(args.work / stage / "packed", overwrite=True) as folder:
            save_checkpoint(folder, TrainedReader.load(teacher).to_checkpoint(compact=True))
        if stage == args.until:
            break


if __name__ == "__main__":
    main()
