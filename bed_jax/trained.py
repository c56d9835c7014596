"""Everything that training learns, and its form as a checkpoint. None of it is an entity."""

import dataclasses
from pathlib import Path
from typing import Any, Self

from bed_jax.candidates import CandidateFinder
from bed_jax.config import BedConfig
from bed_jax.lexicon import Lexicon
from bed_jax.matching import Matcher
from bed_jax.mentions import make_finder
from bed_jax.model import Bed
from bed_jax.ranker import Ranker
from factlink_core.checkpoint import Checkpoint, load_checkpoint, reporting_damage
from factlink_core.kb import KnowledgeBase
from factlink_core.vocabulary import Vocabulary

MODEL = "bed"


@dataclasses.dataclass(frozen=True)
class TrainedBed:
    config: BedConfig
    vocabulary: Vocabulary
    relations: dict[str, str]
    """Each relation's id and name, in the order of the output layer."""
    lexicon: Lexicon
    ranker: Ranker
    params: Any = None
    threshold: float = 0.0

    @property
    def model(self) -> Bed:
        return Bed(self.config, len(self.vocabulary), len(self.relations))

    def candidate_finder(self, kb: KnowledgeBase) -> CandidateFinder:
        config = self.config
        matcher = Matcher(kb, self.lexicon, make_finder(config.mention_finder))
        return CandidateFinder(
            kb, matcher, self.ranker, limit=config.candidates, repeats=config.tie_mentions
        )

    def to_checkpoint(self) -> Checkpoint:
        return Checkpoint(
            model=MODEL,
            settings={
                "config": dataclasses.asdict(self.config),
                "labels": [{"id": id_, "name": name} for id_, name in self.relations.items()],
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
            return cls(
                config=BedConfig(**stored.settings["config"]),
                vocabulary=Vocabulary.from_json(stored.tables["vocabulary"]),
                relations={label["id"]: label["name"] for label in stored.settings["labels"]},
                lexicon=Lexicon(**stored.tables["lexicon"]),
                ranker=Ranker(stored.arrays["ranker"]),
                params=stored.arrays["params"],
                threshold=float(stored.settings["threshold"]),
            )
