"""Trains the readers `base` and `small`, each into WORK/NAME/packed. Run it again to resume.

    python scripts/build_models.py DATA WORK [--start=small] [--until=base] [--precision=bfloat16]

DATA holds the public corpora that the model card lists. WORK is a folder outside the checkout.
`docs/reader.md` explains the stages.
"""

import argparse
import dataclasses
import functools
import logging
import math
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, get_args

import own_corpus
import public_data
from public_data import Line
from teaching import taught, taught_by_sentence

from factlink.cli.main import set_up_process
from factlink.inputs.resources import find_checkpoint, preset_path
from factlink_core.io import files
from factlink_core.kb.build import empty_kb
from factlink_core.nn.batching import chunked
from factlink_core.nn.precision import using
from factlink_core.training.checkpoint import save_checkpoint
from factlink_core.training.config import Precision, load_preset
from reader_jax.checkpoint import TrainedReader
from reader_jax.config import ReaderConfig
from reader_jax.extractor import ReaderExtractor, load_reader
from reader_jax.training.task import train_reader

logger = logging.getLogger("factlink")

_NOT_IN_OUR_CORPUS = "P31", "P279", "P1198"
_PART = 1_000_000
"""In characters."""


class Stage(NamedTuple):
    preset: str
    epochs: int
    mix: dict[str, float]
    """How often an epoch goes through each corpus. Under 1, it is the share that is used."""
    imitates: bool = False


_STUDENT_MIX = {"own": 3.0, "redocred": 4, "docred": 2, "knowledgenet": 4, "gap": 2}
_STUDENT_MIX |= dict.fromkeys(
    ["redocred_partial", "docred_partial", "more", "wikidata", "litbank"], 1
)
_TEACHER_MIX = {"own": 2.0, "redocred": 3, "docred": 1, "knowledgenet": 3, "gap": 1}
_TEACHER_MIX |= {"redocred_partial": 0.7, "more": 0.5, "wikidata": 0.1, "litbank": 0.3}
STAGES = {
    "draft": Stage("reader_base", 1, {"own": 2, "redocred": 4, "redocred_partial": 1}),
    "teacher": Stage("reader_teacher", 2, _TEACHER_MIX),
    "base": Stage("reader_base", 12, _STUDENT_MIX, imitates=True),
    "small": Stage("reader_small", 14, _STUDENT_MIX, imitates=True),
}
"""Each learns from the one before it."""


class Corpus(NamedTuple):
    lines: Callable[[str], Iterable[Line]]
    """Takes "train" or "dev"."""
    has_dev: bool = False
    entities: str = ""
    marks_names: bool = False


class Recipe:
    def __init__(self, data: Path, work: Path, precision: Precision) -> None:
        self._data, self._work, self._precision, own = data, work, precision, own_corpus.read()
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
        self._wordings = _wordings(data, {str(self._texts[id_]["name"]) for id_ in self._unseen})
        train = [line for line in own if not own_corpus.is_dev(line)]
        self._companions = public_data.companion_facts(
            [train, list(public_data.redocred(data, "train"))]
        )
        redocred, docred, knowledgenet = (
            functools.partial(lines, data)
            for lines in (public_data.redocred, public_data.docred, public_data.knowledgenet)
        )
        self._corpora = {
            "own": Corpus(
                lambda split: (x for x in own if own_corpus.is_dev(x) == (split == "dev")), True
            ),
            "redocred": Corpus(redocred, True, "redocred/entities", marks_names=True),
            "redocred_partial": Corpus(lambda _: redocred("train_partial"), marks_names=True),
            "docred": Corpus(docred, True),
            "docred_partial": Corpus(lambda _: docred("train_partial")),
            "knowledgenet": Corpus(knowledgenet, True),
            "more": Corpus(lambda _: public_data.more(data)),
            "wikidata": Corpus(lambda _: public_data.wikidata(data, 3), False, "wikidata/entities"),
            "gap": Corpus(lambda _: public_data.gap(data)),
            "litbank": Corpus(lambda _: public_data.litbank(data)),
        }

    def train(self, name: str, teacher: Path | None) -> Path:
        stage, folders = STAGES[name], []
        for corpus, weight in stage.mix.items():
            folder = self._work / name / "data" / corpus
            if not folder.exists():
                logger.info("Preparing %s.", folder)
                with using(self._precision):
                    self._write(
                        folder, weight, None if corpus == "own" else teacher, stage.imitates
                    )
            folders += [folder] * math.ceil(weight)
        _load.cache_clear()
        config, workdir = load_preset(preset_path(stage.preset)), self._work / name / "run"
        assert isinstance(config, ReaderConfig)
        config = dataclasses.replace(config, epochs=stage.epochs, precision=self._precision)
        train_reader(config, folders[0], workdir, folders[1:])
        return workdir

    def _write(self, folder: Path, share: float, teacher: Path | None, imitate: bool) -> None:
        corpus = self._corpora[folder.name]
        splits = {
            split: list(corpus.lines(split)) for split in ("train", "dev")[: 1 + corpus.has_dev]
        }
        train = [x for x in splits["train"] if self._unseen.isdisjoint(_relations([x]))]
        own = set(self._ours) if folder.name == "own" else _relations(train)
        train = _spread(train, min(1, share))
        if "docred" not in folder.name:
            train = [self._companions(line, folder.name == "own") for line in train]
        if teacher:
            train = [
                x | {"covered": own if x.get("complete") else set(self._trained)} for x in train
            ]
            train = _taught_in_parts(folder, train, teacher, imitate, corpus.marks_names)
        splits["train"], covered = train, own | set(self._trained) if imitate and teacher else own
        with files.replacing_folder(folder) as scratch:
            for split, lines in splits.items():
                files.write_records(scratch / f"{split}.jsonl", lines)
            used = covered | _relations(splits["train"]) | _relations(splits.get("dev", []))
            ids = [*(r for r in self._trained if r in used), *sorted(used - set(self._trained))]
            files.write_records(
                scratch / "relations.jsonl",
                (
                    self._texts[r]
                    | {
                        "trained": r in self._trained,
                        "labelled": r in covered,
                        "wordings": self._wordings[r] * imitate,
                    }
                    for r in ids
                ),
            )
            if corpus.entities:
                shutil.copyfile(
                    self._data / f"{corpus.entities}.jsonl.gz", scratch / "entities.jsonl.gz"
                )


def _taught_in_parts(
    folder: Path, lines: list[Line], teacher: Path, imitate: bool, marks_names: bool
) -> list[Line]:
    """Each part is kept beside the folder, so that a killed run need not do it again."""
    done: list[Line] = []
    for part in chunked(lines, _PART, lambda line: len(line["text"])):
        if not (path := folder.with_suffix(".parts") / f"{len(done)}.jsonl").exists():
            part = list(taught(_load(teacher), part, imitate=imitate))
            if marks_names and not imitate:
                part = list(taught_by_sentence(_load(teacher), part))
            files.write_records(path, (x | {"covered": None, "aligned": None} for x in part))
        done += (record for _, record in files.read_records(path))
        logger.info("The teacher has read %d of %d texts.", len(done), len(lines))
    return done


def _wordings(data: Path, unseen_names: set[str]) -> dict[str, list[Line]]:
    """Our own, and Wikidata's aliases. None has the name of a relation that is held out."""
    wordings = own_corpus.read_wordings()
    for line in public_data.read(data, "properties"):
        names = line["name"], *line["aliases"][:5]
        wordings[line["id"]] += [{"name": n, "description": line["description"]} for n in names]
    for own in wordings.values():
        own[:] = [wording for wording in own if wording["name"] not in unseen_names]
    return wordings


def _relations(lines: Iterable[Line]) -> set[str]:
    triples = (
        t for line in lines for key in ("triples", "denied", "unsure") for t in line.get(key, [])
    )
    return {id_.lstrip("-") for t in triples for id_ in (t["relation"], *t.get("or", []))}


def _spread(lines: list[Line], share: float) -> list[Line]:
    return [lines[int(number / share)] for number in range(int(share * len(lines)))]


@functools.cache
def _load(checkpoint: Path) -> ReaderExtractor:
    return load_reader(checkpoint, empty_kb(), False)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--start", choices=list(STAGES), help="It learns from the bundled `base`.")
    parser.add_argument("--until", choices=list(STAGES), default="small")
    parser.add_argument("--precision", choices=get_args(Precision), default="float32")
    args, names = parser.parse_args(), list(STAGES)
    if not (stages := names[names.index(args.start or "draft") : names.index(args.until) + 1]):
        parser.error("--until names a stage before that of --start")
    set_up_process(batch_job=True)
    recipe = Recipe(args.data, args.work, args.precision)
    teacher = find_checkpoint("base") if args.start else None
    for stage in stages:
        teacher = recipe.train(stage, teacher)
        if STAGES[stage].imitates:
            packed = TrainedReader.load(teacher).to_checkpoint(compact=True)
            with files.replacing_folder(args.work / stage / "packed", overwrite=True) as folder:
                save_checkpoint(folder, packed)


if __name__ == "__main__":
    main()
