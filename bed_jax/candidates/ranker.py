"""A small network that tells, from a match's features alone, how likely it is to be in a fact."""

import dataclasses
from typing import Any

from jaxtyping import Float


@dataclasses.dataclass(frozen=True)
class Ranker:
    """One hidden layer. It runs in NumPy, so that finding candidates needs no JAX."""

    weights: dict[str, Any]

    def __call__(self, features: Float[Any, "match feature"]) -> Float[Any, " match"]:
        """Log odds."""
        hidden = features @ self.weights["hidden"] + self.weights["hidden_bias"]
        return (hidden * (hidden > 0)) @ self.weights["output"] + self.weights["output_bias"]
