"""What the predictor asks of the decoder and of the pair scorer."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from bed_jax.batches import Sentence


class Found(NamedTuple):
    """A triple, by the numbers of its candidates and of its relation."""

    head: int
    relation: int
    tail: int
    score: float


class Decider(Protocol):
    params: Any

    def use(self, params: Any) -> None:
        """Changes the weights, and keeps the compiled code."""

    def warm_up(self) -> None:
        """Compiles for all but the rarest shapes."""

    def __call__(
        self, sentences: Sequence[Sentence], min_score: float, new_entities: bool
    ) -> list[list[Found]]:
        """The triples of each sentence of one batch."""
