import itertools
import re

import pytest

from factlink_core.io import files
from factlink_core.kb.build import open_kb
from reader_jax.checkpoint import TrainedReader
from reader_jax.config import ReaderConfig
from reader_jax.extractor import ReaderExtractor
from reader_jax.text.tokens import Subwords
from reader_jax.training.lessons import parse_lesson
from reader_jax.training.task import train_reader


@pytest.fixture(scope="session")
def subwords():
    """They spell the few words below whole, and any other letter by letter."""
    words = "the painter ada moss was born in arden and she died brill international singer"
    return Subwords.learn([words] * 3, 200)


def marked_line(marked, *facts, **fields):
    """A line from `[words|entity type]` marks, and from facts as "head relation tail"."""
    text, mentions = "", []
    for plain, words, entity, kind in re.findall(r"([^[]*)(?:\[(.*?)\|(\S*) (\w+)\])?", marked):
        text += plain + words
        span = [len(text) - len(words), len(text)]
        mentions += [{"entity": entity, "span": span, "type": kind}] * bool(words)

    def triples(listed):
        return [dict(zip(("head", "relation", "tail"), f.split(), strict=True)) for f in listed]

    fields |= {key: triples(fields[key]) for key in fields.keys() & {"denied", "unsure"}}
    return {"text": text, "mentions": mentions, "triples": triples(facts)} | fields


@pytest.fixture(scope="session")
def lesson():
    return lambda *parts, kb=None, **fields: parse_lesson(
        marked_line(*parts, **fields), "train:1", kb
    )


@pytest.fixture(scope="session")
def reader_data(tmp_path_factory):
    """Short lives, with pronouns, years, denials, and two people of each name."""
    folder, lives, lines = tmp_path_factory.mktemp("lives"), [], []
    people = {"Ada Moss": "She", "Bo Novak": "He", "Di Marsh": "She", "Ed Ruiz": "He"}
    jobs, towns = ("painter", "singer"), ("Arden", "Brill", "Corby")
    entities = [{"id": town, "name": town, "description": "town"} for town in towns]
    for (name, pronoun), job in itertools.product(people.items(), jobs):
        entities.append({"id": (id_ := f"{name[:2]}-{job}"), "name": name, "description": job})
        who, they = f"The {job} [{name}|{id_} person]", f"[{pronoun}|{id_} reference]"
        for year, (one, other) in enumerate(itertools.permutations(towns, 2), 1960):
            here, there = f"[{one}|{one} place]", f"[{other}|{other} place]"
            life = f"{who} was born in {here}. {they} died on [4 May {year}|{year} date]."
            lives.append((life, f"{id_} born {one}", f"{id_} died {year}"))
            lines += [
                marked_line(*lives[-1]),
                marked_line(
                    f"{who} likes {here}. {they} was born in {there}.", f"{id_} born {other}"
                ),
                marked_line(f"{who} was not born in {here}.", denied=[f"{id_} born {one}"]),
            ]
    for (one, *facts), (other, *more) in zip(lives, lives[15:] + lives[:15], strict=True):
        lines.append(marked_line(f"{one} {other}", *facts, *more))
    lines = [line | {"complete": True} for line in lines]
    relations = [{"id": "born", "name": "place of birth"}, {"id": "died", "name": "date of death"}]
    parts = {"train": lines, "dev": lines[::7], "entities": entities, "relations": relations}
    for name, records in parts.items():
        files.write_records(folder / f"{name}.jsonl", records)
    return folder


@pytest.fixture(scope="session")
def reader_kb(reader_data):
    return open_kb(reader_data)


@pytest.fixture(scope="session")
def reader_config():
    sizes = {"vocabulary_size": 300, "width": 32, "layers": 1, "window": 48, "pair_width": 24}
    calm = {"dropout": 0.0, "token_dropout": 0.0, "swap_names": 0.0}
    return ReaderConfig(epochs=9, batch_size=2, learning_rate=0.005, **sizes, **calm)


@pytest.fixture(scope="session")
def reader_run(tmp_path_factory, reader_data, reader_config):
    workdir = tmp_path_factory.mktemp("reader_run")
    train_reader(reader_config, reader_data, workdir)
    return workdir


@pytest.fixture(scope="session")
def trained(reader_run):
    return TrainedReader.load(reader_run)


@pytest.fixture(scope="session")
def extractor(trained, reader_kb):
    return ReaderExtractor(trained, reader_kb)
