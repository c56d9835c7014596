"""BED's config. `docs/bed.md` explains each value, and `bed_wiki` has the paper's."""

import dataclasses
from typing import Literal

from factlink_core.errors import FactlinkError
from factlink_core.training.config import TrainConfig, bounded

ARCHITECTURE = (
    *("embedding_width", "width", "entity_width", "pair_width", "sentence_layers", "ngram"),
    *("subwords", "bidirectional", "tie_mentions", "decision", "pretrained", "ranking"),
)
"""The values that a checkpoint's weights are bound to."""
_FOR_THE_GRU = "vocabulary_size", "min_count", "subwords", "sentence_layers", "bidirectional"
_FOR_THE_DECODER = "ngram", "beam", "equal_steps", "marginals"
_FOR_PAIRS = "pair_width", "unlabelled_weight", "swap_entities"


@dataclasses.dataclass(frozen=True, kw_only=True)
class BedConfig(TrainConfig):
    decision: Literal["decoder", "pairs"] = "decoder"
    start_from: str = ""

    # Candidates.
    mention_finder: Literal["capitals", "words", "stanza"] = "capitals"
    ranking: Literal["learnt", "bm25"] = "learnt"
    join_sentences: bool | None = False
    candidates: int = bounded(64, 2, 1025)
    candidate_odds: float = bounded(0.0, 0, 1)
    train_candidates: int = bounded(64, 2, 1025)

    # The encoders.
    pretrained: str = ""
    embedding_width: int = bounded(512, 1)
    width: int = bounded(512, 2)
    entity_width: int = bounded(512, 1)
    entity_tokens: int | None = bounded(32, 2, 1025)
    descriptions: bool = True
    tie_mentions: bool = False

    # The sentence encoder, without `pretrained`.
    vectors: str = ""
    vocabulary_size: int = bounded(64_000, 8)
    min_count: int = bounded(2, 1)
    subwords: bool = False
    sentence_layers: int = bounded(1, 1)
    bidirectional: bool = False

    # The decoder.
    ngram: int = bounded(3, 1)
    beam: int = bounded(1, 1, 65)
    equal_steps: bool = False
    marginals: bool = False

    # The pair scorer.
    pair_width: int = bounded(192, 4)
    unlabelled_weight: float = bounded(1.0, 0)
    swap_entities: float = bounded(0.0, 0, 1)

    # Regularisation.
    dropout: float = bounded(0.1, 0, 1)
    token_dropout: float = bounded(0.0, 0, 1)
    blank_descriptions: float = bounded(0.0, 0, 1)
    hide_gold: float = bounded(0.0, 0, 1)

    # The threshold.
    tune_threshold: bool = False
    min_precision: float = bounded(0.0, 0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.decision == "pairs" and not self.tie_mentions:
            raise FactlinkError("decision=pairs scores mentions. Set tie_mentions=true.")
        if self.decision == "pairs" and self.ranking == "bm25":
            raise FactlinkError("decision=pairs builds on the ranker's odds. Set ranking=learnt.")
        if self.vectors and (self.pretrained or self.start_from):
            raise FactlinkError("pretrained and start_from bring embeddings. Leave out `vectors`.")

    def unused(self) -> dict[str, str]:
        needs = [
            (self.decision == "decoder", "decision=decoder", _FOR_THE_DECODER),
            (self.ranking == "learnt", "ranking=learnt", ("candidate_odds",)),
            (self.decision == "pairs", "decision=pairs", _FOR_PAIRS),
            (not self.pretrained, "the GRU that `pretrained` replaces", _FOR_THE_GRU),
            (bool(self.pretrained), "`pretrained`", ("pretrained_rate",)),
            (self.tune_threshold, "tune_threshold=true", ("min_precision",)),
        ]
        return {key: needed for is_met, needed, keys in needs if not is_met for key in keys}

    @property
    def has_new_names(self) -> bool:
        """Whether the model reads entities and relations that it knows only from a text."""
        return self.decision == "pairs"
