"""AdamW with its schedule, and the moving average of the weights."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from factlink_core.training.config import TrainConfig


class _Average(NamedTuple):
    updates: Any
    averaged_params: Any


def make_schedule(config: TrainConfig, steps: int) -> optax.Schedule:
    """Up to the peak at the warm-up's last step, then down. No step has a rate of zero."""
    peak, top = config.learning_rate, max(0, round(config.warmup * steps) - 1)
    rising = optax.linear_schedule(peak / (top + 1), peak, top)
    falling = optax.linear_schedule(peak, config.final_rate * peak, steps - top)
    return optax.join_schedules([rising, falling], [top])


def make_optimiser(config: TrainConfig, steps: int) -> optax.GradientTransformation:
    """AdamW, with weight decay on matrices only. The last update takes the remaining batches."""
    size = config.accumulation
    adamw = optax.chain(
        optax.clip_by_global_norm(config.clip_norm),
        optax.adamw(
            make_schedule(config, math.ceil(steps / size)),
            b2=0.99,
            weight_decay=config.weight_decay,
            mask=lambda params: jax.tree.map(lambda leaf: leaf.ndim > 1, params),
        ),
        optax.masked(
            optax.scale(config.pretrained_rate),
            lambda params: {name: name == "pretrained" for name in params},
        ),
        *([_averaging(config.averaging)] if config.averaging else []),
    )
    if size == 1:
        return adamw
    accumulating = optax.MultiSteps(adamw, lambda done: jnp.clip(steps - done * size, 1, size))
    return accumulating.gradient_transformation()


def kept_params(params: Any, state: optax.OptState) -> Any:
    """The weights to score and save: their average, if the optimiser keeps one."""
    return optax.tree.get(state, "averaged_params", params)


def _averaging(share: float) -> optax.GradientTransformation:
    """Its memory grows with the run, so the initial weights do not hold back the first epochs."""

    def init(params: Any) -> _Average:
        return _Average(jnp.zeros(()), optax.tree.zeros_like(params))

    def update(updates: Any, state: Any, params: Any = None) -> tuple[Any, _Average]:
        count, latest = state.updates + 1, optax.apply_updates(params, updates)
        weight = 1 / jnp.maximum(1, share * count)
        return updates, _Average(
            count, optax.incremental_update(latest, state.averaged_params, weight)
        )

    return optax.GradientTransformation(init, update)
