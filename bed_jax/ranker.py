"""A small network that tells, from a match's features alone, how likely it is to be in a fact."""

import dataclasses
from typing import Any, Self

import jax
import numpy as np
import optax
from jaxtyping import Bool, Float

_HIDDEN, _STEPS, _BATCH = 48, 3000, 1024


@dataclasses.dataclass(frozen=True)
class Ranker:
    """One hidden layer. It runs in NumPy, so that finding candidates compiles nothing."""

    weights: dict[str, np.ndarray]

    def __call__(self, features: Float[np.ndarray, "match feature"]) -> Float[np.ndarray, " match"]:
        """Log odds."""
        return _log_odds(self.weights, features)

    @classmethod
    def fit(
        cls,
        features: Float[np.ndarray, "match feature"],
        gold: Bool[np.ndarray, " match"],
        seed: int,
    ) -> Self:
        rng = np.random.default_rng(seed)
        weights = {
            "hidden": rng.normal(0, 0.3, (features.shape[1], _HIDDEN)).astype(np.float32),
            "hidden_bias": np.zeros(_HIDDEN, np.float32),
            "output": np.zeros(_HIDDEN, np.float32),
            "output_bias": np.full(1, -3, np.float32),
        }
        optimiser = optax.adamw(optax.cosine_decay_schedule(0.02, _STEPS), weight_decay=0.01)

        def loss(weights: Any, x: jax.Array, y: jax.Array) -> jax.Array:
            return optax.sigmoid_binary_cross_entropy(_log_odds(weights, x), y).mean()

        @jax.jit
        def step(weights: Any, state: Any, x: jax.Array, y: jax.Array) -> tuple[Any, Any]:
            updates, state = optimiser.update(jax.grad(loss)(weights, x, y), state, weights)
            return optax.apply_updates(weights, updates), state

        state = optimiser.init(weights)
        for _ in range(_STEPS):
            rows = rng.integers(len(gold), size=_BATCH)
            weights, state = step(weights, state, features[rows], gold[rows].astype(np.float32))
        return cls(jax.device_get(weights))


def _log_odds(weights: dict[str, Any], features: Any) -> Any:
    hidden = features @ weights["hidden"] + weights["hidden_bias"]
    return (hidden * (hidden > 0)) @ weights["output"] + weights["output_bias"]
