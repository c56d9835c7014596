"""BED's config. The defaults are the published model; `docs/bed.md` explains each value."""

import dataclasses
from typing import Literal

from factlink_core.errors import FactlinkError
from factlink_core.training.config import TrainConfig, bounded

ARCHITECTURE = (
    *("embedding_width", "width", "entity_width", "pair_width", "sentence_layers", "ngram"),
    *("subwords", "bidirectional", "tie_mentions", "decision", "pretrained"),
)
"""The values that a checkpoint's weights are bound to."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class BedConfig(TrainConfig):
    start_from: str = ""
    vectors: str = ""
    pretrained: str = ""

    # Candidates.
    mention_finder: Literal["capitals", "stanza"] = "capitals"
    join_sentences: bool = False
    candidates: int = bounded(64, 2, 1025)
    candidate_odds: float = bounded(0.0, 0, 1)
    train_candidates: int = bounded(64, 2, 1025)

    # Sizes.
    vocabulary_size: int = bounded(64_000, 8)
    embedding_width: int = bounded(512, 1)
    width: int = bounded(512, 2)
    entity_width: int = bounded(512, 1)
    entity_tokens: int = bounded(32, 2, 1025)
    sentence_layers: int = bounded(1, 1)
    ngram: int = bounded(3, 1)
    pair_width: int = bounded(192, 4)

    # Improvements.
    subwords: bool = False
    bidirectional: bool = False
    tie_mentions: bool = False
    tune_threshold: bool = False
    min_precision: float = bounded(0.0, 0, 1)
    decision: Literal["decoder", "pairs"] = "decoder"
    beam: int = bounded(1, 1, 65)

    # Regularisation.
    dropout: float = bounded(0.1, 0, 1)
    token_dropout: float = bounded(0.0, 0, 1)
    blank_descriptions: float = bounded(0.0, 0, 1)
    hide_gold: float = bounded(0.0, 0, 1)

    # For decision=pairs.
    unlabelled_weight: float = bounded(1.0, 0)
    swap_entities: float = bounded(0.0, 0, 1)
    scramble_names: float = bounded(0.0, 0)
    doubt_aligned: bool = False
    discount_cycles: bool = False
    teacher: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.decision == "pairs" and not self.tie_mentions:
            raise FactlinkError("decision=pairs scores mentions. Set tie_mentions=true.")
        for key in (
            "teacher",
            "swap_entities",
            "scramble_names",
            "doubt_aligned",
            "discount_cycles",
        ):
            if getattr(self, key) and self.decision != "pairs":
                raise FactlinkError(f"{key} needs decision=pairs. Leave it out.")
        if self.vectors and (self.pretrained or self.start_from):
            raise FactlinkError("pretrained and start_from bring embeddings. Leave out `vectors`.")

    @property
    def has_new_names(self) -> bool:
        """Whether the model reads entities and relations that it knows only from a text."""
        return self.decision == "pairs"
