"""BED's config. The defaults are the published model; `docs/bed.md` explains each value."""

import dataclasses
from typing import Literal

from factlink_core.config import TrainConfig, bounded

ARCHITECTURE = (
    *("embedding_width", "width", "entity_width", "sentence_layers", "ngram"),
    *("subwords", "bidirectional", "tie_mentions"),
)
"""The values that a checkpoint's weights are bound to."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class BedConfig(TrainConfig):
    start_from: str = ""

    # Candidates.
    mention_finder: Literal["capitals", "stanza"] = "capitals"
    candidates: int = bounded(64, 2, 1025)
    train_candidates: int = bounded(64, 2, 1025)

    # Sizes.
    vocabulary_size: int = bounded(64_000, 8)
    embedding_width: int = bounded(512, 1)
    width: int = bounded(512, 2)
    entity_width: int = bounded(512, 1)
    entity_tokens: int = bounded(32, 2, 1025)
    sentence_layers: int = bounded(1, 1)
    ngram: int = bounded(3, 1)

    # Improvements.
    subwords: bool = False
    bidirectional: bool = False
    tie_mentions: bool = False
    tune_threshold: bool = False

    # Regularisation.
    dropout: float = bounded(0.1, 0, 1)
    token_dropout: float = bounded(0.0, 0, 1)
    blank_descriptions: float = bounded(0.0, 0, 1)
    hide_gold: float = bounded(0.0, 0, 1)
