"""Att-CapNet's config. `docs/capsnet.md` explains each value."""

import dataclasses
from typing import Literal

from factlink_core.errors import FactlinkError
from factlink_core.training.config import TrainConfig, bounded

SKIPGRAM = "skipgram"
_FOR_BERT = "pretrained", "pretrained_rate"
_FOR_WORDS = "word_width", "position_width", "embedding_dropout", "token_dropout", "swap_entities"
_FOR_VECTORS = "offset_dropout", "vector_noise"
_FOR_CAPSULES = (
    *("routing", "low_capsule", "high_capsule", "iterations", "capsule_init"),
    *("margin", "gamma", "absent_weight", "slot_transforms", "tune_threshold"),
    "locked_dropout",
)
_FOR_POOLING = "hidden", "output"


@dataclasses.dataclass(frozen=True, kw_only=True)
class CapsNetConfig(TrainConfig):
    batch_size: int = bounded(50, 1)

    # Input.
    vectors: str | None = ""
    """None stands for GloVe, which is downloaded."""
    word_width: int = bounded(50, 1)
    position_width: int = bounded(5, 1)
    markers: bool = False
    window: int = bounded(96, 8)
    context: int = bounded(96, 0)

    # Feature extraction.
    encoder: Literal["lstm", "cnn", "rnn", "bert"] = "lstm"
    pretrained: str = "google-bert/bert-base-uncased"
    width: int = bounded(256, 1)
    candidate_peephole: bool = False

    # Feature clustering.
    clustering: Literal["capsules", "max", "average", "attention"] = "capsules"
    routing: Literal["attention", "dynamic"] = "attention"
    query: Literal["entities", "learnt"] = "entities"
    slot_transforms: bool | None = False
    """None gives them to the CNN alone."""
    low_capsule: int = bounded(16, 1)
    high_capsule: int = bounded(16, 1)
    iterations: int = bounded(3, 1)
    capsule_init: float = bounded(0.03, 0)
    hidden: int = bounded(0, 0)
    output: Literal["softmax", "sigmoid"] = "softmax"

    # Loss and prediction.
    margin: Literal["sliding", "fixed"] = "sliding"
    gamma: float = bounded(0.4, 0, 0.5)
    absent_weight: float = bounded(0.5, 0)
    single_label: bool = False
    tune_threshold: bool = False
    threshold: float | None = bounded(None, 0, 1)
    train_on_dev: bool = False

    # Regularisation.
    embedding_dropout: float = bounded(0.0, 0, 1)
    dropout: float = bounded(0.0, 0, 1)
    locked_dropout: bool = False
    feature_dropout: float = bounded(0.0, 0, 1)
    token_dropout: float = bounded(0.0, 0, 1)
    offset_dropout: float = bounded(0.0, 0, 1)
    vector_noise: float = bounded(0.0, 0)
    swap_entities: float = bounded(0.0, 0, 1)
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
        if self.train_on_dev and (self.patience or self.chooses_threshold):
            raise FactlinkError(
                "With train_on_dev, dev can choose nothing. Give `threshold` the value that an "
                "earlier run chose, and set patience=0."
            )

    @property
    def has_slots(self) -> bool:
        return self.encoder == "cnn" if self.slot_transforms is None else self.slot_transforms

    @property
    def chooses_threshold(self) -> bool:
        """Whether dev does. A baseline has no B to go by."""
        return self.threshold is None and (self.tune_threshold or self.clustering != "capsules")

    def unused(self) -> dict[str, str]:
        is_bert, has_capsules = self.encoder == "bert", self.clustering == "capsules"
        needs = [
            (is_bert, "encoder=bert", _FOR_BERT),
            (not is_bert, "encoder=lstm, cnn or rnn", _FOR_WORDS),
            (self.encoder == "lstm", "encoder=lstm", ["candidate_peephole"]),
            (self.vectors != "", "`vectors`", _FOR_VECTORS),
            (self.routing == "attention", "routing=attention", ["query"]),
            (has_capsules, "clustering=capsules", [*_FOR_CAPSULES, "query"]),
            (not has_capsules, "clustering=max, average or attention", _FOR_POOLING),
        ]
        return {key: needed for is_met, needed, keys in needs if not is_met for key in keys}
