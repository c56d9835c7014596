"""The entities and sentences that commands are timed on: a data folder's, or generated ones."""

import dataclasses
import functools
import itertools
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from factlink.inputs.resources import SAMPLE
from factlink_core.corpus.data_folder import require_part
from factlink_core.corpus.documents import Document, read_corpus
from factlink_core.io import files
from factlink_core.kb.entries import read_entries
from factlink_core.kb.store import KnowledgeBase, is_built
from timing.processes import measure

_ENTITIES, _SENTENCES, _CLAUSES = 378_462, 100_000, 3


@dataclasses.dataclass
class Inputs:
    data: Path | None
    folder: Path
    """Where generated files are kept."""
    precision: str
    sentences: int
    """How many a large input has."""

    @functools.cached_property
    def entities(self) -> Path:
        if self.data:
            return require_part(self.data, "entities")
        return self.more_entities(SAMPLE / "entities.jsonl", _ENTITIES)

    def more_entities(self, source: Path, count: int) -> Path:
        if not (path := self.folder / f"entities_{count}.jsonl").exists():
            files.write_records(path, _generated_entities(source, count))
        return path

    @functools.cached_property
    def kb(self) -> KnowledgeBase:
        if not is_built(path := self.folder / "kb"):
            measure("kb", "build", self.entities, f"--output={path}")
        return KnowledgeBase(path)

    @functools.cached_property
    def _texts(self) -> list[str]:
        if self.data:
            return [
                line["text"] for _, line in files.read_records(require_part(self.data, "train"))
            ]
        names = [entity.name for _, entity in read_entries(self.entities)]
        rng, sample = random.Random(0), read_corpus(SAMPLE / "train.jsonl")
        clauses = (_renamed(rng.choice(sample), names, rng).rstrip(".") for _ in itertools.count())
        return ["; ".join(itertools.islice(clauses, _CLAUSES)) + "." for _ in range(_SENTENCES)]

    def texts(self, count: int) -> list[str]:
        """Spread evenly over all, which are repeated only if they are too few."""
        spread = self._texts[:: len(self._texts) // count or 1]
        return list(itertools.islice(itertools.cycle(spread), count))

    def others(self, count: int) -> list[str]:
        """Up to so many that the large input lacks, unless it has all."""
        used = set(self.texts(self.sentences))
        return [text for text in self._texts if text not in used][:count] or self.texts(count)

    def file(self, count: int) -> Path:
        """So many sentences, a document each."""
        path = self.folder / f"texts_{count}.jsonl"
        files.write_records(path, ({"text": text} for text in self.texts(count)))
        return path

    def flags(self, checkpoint: str) -> list[str]:
        return [
            f"--checkpoint={checkpoint}",
            f"--kb={self.kb.path}",
            f"--precision={self.precision}",
        ]


def _generated_entities(source: Path, count: int) -> Iterator[dict[str, Any]]:
    """The real ones, and more of their shape. Each word of a name is drawn by its frequency."""
    real, rng = [entity for _, entity in read_entries(source)], random.Random(0)
    words = [word for entity in real for word in entity.name.split()]
    yield from (entity.to_dict() for entity in real)
    for number, like in zip(range(len(real), count), itertools.cycle(real)):
        sizes = (len(name.split()) for name in (like.name, *like.aliases))
        name, *aliases = (" ".join(rng.choices(words, k=size)) for size in sizes)
        row = {"id": f"G{number:09d}", "name": name, "description": like.description}
        yield row | {"aliases": aliases}


def _renamed(document: Document, names: list[str], rng: random.Random) -> str:
    """With another name as its first fact's head."""
    span = document.triples[0].head_span if document.triples else None
    if not span:
        return document.text
    return document.text[: span[0]] + rng.choice(names) + document.text[span[1] :]
