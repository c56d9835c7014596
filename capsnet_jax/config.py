"""Att-CapNet's config. `docs/capsnet.md` explains each value."""

import dataclasses
from typing import Literal

from factlink_core.errors import FactlinkError
from factlink_core.training.config import TrainConfig, bounded

SKIPGRAM = "skipgram"
_FOR_BERT = "pretrained", "pretrained_rate"
_FOR_WORDS = "word_width", "position_width", "embedding_dropout", "token_dropout"
_FOR_VECTORS = "offset_dropout", "vector_noise"
_FOR_CAPSULES = (
    *("routing", "low_capsule", "high_capsule", "iterations", "capsule_init"),
    *("margin", "gamma", "absent_weight"),
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class CapsNetConfig(TrainConfig):
    batch_size: int = bounded(50, 1)

    # Input.
    vectors: str = ""
    word_width: int = bounded(50, 1)
    position_width: int = bounded(5, 1)
    markers: bool = False
    window: int = bounded(96, 8)
    context: int = bounded(96, 0)

    # Feature extraction.
    encoder: Literal["lstm", "cnn", "bert"] = "lstm"
    pretrained: str = "google-bert/bert-base-uncased"
    width: int = bounded(256, 1)

    # Feature clustering.
    clustering: Literal["capsules", "max", "average", "attention"] = "capsules"
    routing: Literal["attention", "dynamic"] = "attention"
    low_capsule: int = bounded(16, 1)
    high_capsule: int = bounded(16, 1)
    iterations: int = bounded(3, 1)
    capsule_init: float = bounded(0.03, 0)

    # Loss and prediction.
    margin: Literal["sliding", "fixed"] = "sliding"
    gamma: float = bounded(0.4, 0, 0.5)
    absent_weight: float = bounded(0.5, 0)
    single_label: bool = False

    # Regularisation.
    embedding_dropout: float = bounded(0.0, 0, 1)
    dropout: float = bounded(0.0, 0, 1)
    token_dropout: float = bounded(0.0, 0, 1)
    offset_dropout: float = bounded(0.0, 0, 1)
    vector_noise: float = bounded(0.0, 0)
    adversarial: float = bounded(0.0, 0)
    l2: float = bounded(0.0, 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clustering == "capsules" and self.width % self.low_capsule:
            raise FactlinkError(
                f"width is {self.width}. It must be a multiple of low_capsule, {self.low_capsule}."
            )
        if self.encoder == "bert" and (self.vectors or self.adversarial):
            raise FactlinkError(
                "encoder=bert has its own word vectors. Leave out `vectors` and `adversarial`."
            )

    def unused(self) -> dict[str, str]:
        is_bert = self.encoder == "bert"
        needs = [
            (is_bert, "encoder=bert", _FOR_BERT),
            (not is_bert, "encoder=lstm or encoder=cnn", _FOR_WORDS),
            (bool(self.vectors), "`vectors`", _FOR_VECTORS),
            (self.clustering == "capsules", "clustering=capsules", _FOR_CAPSULES),
        ]
        return {key: needed for is_met, needed, keys in needs if not is_met for key in keys}
