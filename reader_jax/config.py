"""The reader's config. `docs/reader.md` explains each value."""

import dataclasses

from factlink_core.errors import FactlinkError
from factlink_core.training.config import TrainConfig, bounded

HEAD_SIZE = 32
"""The width of each head of attention."""
ARCHITECTURE = "pretrained", "vocabulary_size", "width", "layers", "window", "pair_width"
"""The values that a checkpoint's weights are bound to."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReaderConfig(TrainConfig):
    start_from: str = ""
    pretrained: str = ""
    frozen_layers: int = bounded(0, 0)

    # An encoder that is not pretrained.
    vocabulary_size: int = bounded(8000, 64)
    width: int = bounded(192, HEAD_SIZE)
    layers: int = bounded(3, 1)

    window: int = bounded(256, 32, 513)
    pair_width: int = bounded(256, 8)

    epoch_steps: int = bounded(1, 1)

    # What the labels say.
    unlabelled_weight: float = bounded(0.25, 0)
    min_precision: float = bounded(0.0, 0, 1)

    # Regularisation.
    dropout: float = bounded(0.1, 0, 1)
    token_dropout: float = bounded(0.02, 0, 1)
    swap_names: float = bounded(0.4, 0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % HEAD_SIZE:
            raise FactlinkError(f"width is {self.width}. Make it a multiple of {HEAD_SIZE}.")
        for key in ("vocabulary_size", "width", "layers"):
            if self.pretrained and getattr(self, key) != getattr(ReaderConfig, key):
                raise FactlinkError(f"A pretrained encoder brings its own {key}. Leave it out.")

    def unused(self) -> dict[str, str]:
        return {} if self.pretrained or self.start_from else {"frozen_layers": "`pretrained`"}
