"""What N-gram Attention learns. Unlike BED, it is bound to the entities of its training."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from jaxtyping import Int

from bed_jax.experiments.ngram.model import NGramConfig, NGramModel
from factlink_core.text.vocabulary import Token, Vocabulary
from factlink_core.training.checkpoint import Checkpoint, load_checkpoint

MODEL = "ngram"


@dataclasses.dataclass(frozen=True)
class TrainedNGram:
    config: NGramConfig
    vocabulary: Vocabulary
    entities: list[str]
    """Ids, in the order of the output layer. That of END is empty."""
    relations: list[str]
    transe: Any = None
    """With pretrained embeddings, TransE's tables as they were before training."""
    params: Any = None

    @property
    def model(self) -> Any:
        return NGramModel(
            self.config, len(self.vocabulary), len(self.entities), len(self.relations)
        )

    def to_checkpoint(self) -> Checkpoint:
        return Checkpoint(
            model=MODEL,
            settings={"config": dataclasses.asdict(self.config), "labels": self.relations},
            tables={"vocabulary": self.vocabulary.to_json(), "entities": self.entities},
            arrays={"params": self.params} | ({"transe": self.transe} if self.transe else {}),
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = load_checkpoint(path, MODEL)
        return cls(
            NGramConfig(**stored.settings["config"]),
            Vocabulary.from_json(stored.tables["vocabulary"]),
            stored.tables["entities"],
            stored.settings["labels"],
            **stored.arrays,
        )


def pad_tokens(rows: Sequence[Sequence[Token]], size: int, time: int) -> Int[np.ndarray, "b t 2"]:
    tokens = np.zeros((size, time, 2), np.int32)
    for row, own in enumerate(rows):
        tokens[row, : len(own)] = np.reshape(own, (-1, 2))
    return tokens
