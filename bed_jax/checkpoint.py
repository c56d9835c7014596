"""Everything that training learns, and its form as a checkpoint. None of it is an entity."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

from bed_jax.candidates.bm25 import Bm25Finder
from bed_jax.candidates.finder import CandidateFinder
from bed_jax.candidates.lexicon import Lexicon
from bed_jax.candidates.ranked import make_ranked_finder
from bed_jax.candidates.ranker import Ranker
from bed_jax.config import BedConfig
from bed_jax.encoders import BiEncoder, Pretrained
from factlink_core.corpus.documents import Document
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.nn.bert import BertShape
from factlink_core.text.passages import Passage, split_passages
from factlink_core.text.vocabulary import Vocabulary
from factlink_core.training.checkpoint import Checkpoint, load_checkpoint, reporting_damage

MODEL = "bed"
_RETIRED = "discount_cycles", "teacher", "scramble_names", "doubt_aligned"
"""Keys of the config that checkpoints of 0.1.0 have."""


@dataclasses.dataclass(frozen=True)
class TrainedBed:
    config: BedConfig
    vocabulary: Vocabulary
    relations: dict[str, Entry]
    """By id, in the order of the output layer."""
    lexicon: Lexicon
    ranker: Ranker
    """With `ranking=bm25`, it and the lexicon are empty."""
    bert: Pretrained | None = None
    params: Any = None
    threshold: float = 0.0

    def build(self, network: type[BiEncoder]) -> Any:
        return network(self.config, len(self.vocabulary), len(self.relations), self.bert)

    def as_read(self, relation: Entry) -> Entry:
        """A relation that was trained on is read by its name in training, whatever a KB says."""
        known = self.relations.get(relation.id)
        return Entry(known.id, known.name) if known else relation

    def passages(self, document: Document, kb: KnowledgeBase) -> Iterator[Passage]:
        join, names = bool(self.config.join_sentences), document.names
        passages = split_passages(document.readable, kb.stands_across, join=join)
        return passages if names is None else (passage.with_names(names) for passage in passages)

    @property
    def make_finder(self) -> Callable[..., CandidateFinder]:
        """Takes a knowledge base. It holds no weights of the model, so it can go to a process."""
        if self.config.ranking == "bm25":
            return functools.partial(Bm25Finder, self.config)
        return functools.partial(make_ranked_finder, self.config, self.lexicon, self.ranker)

    def to_checkpoint(self) -> Checkpoint:
        return Checkpoint(
            model=MODEL,
            settings={
                "config": dataclasses.asdict(self.config),
                "labels": [{"id": r.id, "name": r.name} for r in self.relations.values()],
                "bert": self.bert and [dataclasses.asdict(self.bert.shape), *self.bert[1:]],
                "threshold": self.threshold,
            },
            tables={
                "vocabulary": self.vocabulary.to_json(),
                "lexicon": dataclasses.asdict(self.lexicon),
            },
            arrays={"params": self.params, "ranker": self.ranker.weights},
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = load_checkpoint(path, MODEL)
        with reporting_damage(path):
            bert, config = stored.settings["bert"], stored.settings["config"]
            return cls(
                config=BedConfig(**{k: v for k, v in config.items() if k not in _RETIRED}),
                vocabulary=Vocabulary.from_json(stored.tables["vocabulary"]),
                relations={label["id"]: Entry(**label) for label in stored.settings["labels"]},
                lexicon=Lexicon(**stored.tables["lexicon"]),
                ranker=Ranker(stored.arrays["ranker"]),
                bert=bert and Pretrained(BertShape(**bert[0]), *bert[1:]),
                params=stored.arrays["params"],
                threshold=float(stored.settings["threshold"]),
            )
