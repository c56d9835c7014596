"""The one trainer. All randomness follows from the seed and the step, so a run resumes exactly."""

import dataclasses
import functools
import logging
import time
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import tqdm

from factlink_core import checkpoint, files
from factlink_core.batching import bucketed
from factlink_core.config import TrainConfig
from factlink_core.errors import FactlinkError
from factlink_core.workdir import METRICS, STATE

logger = logging.getLogger(__name__)

Params = Any
_CHECK_STEPS = 20
"""How often the host waits for the device, to read the loss."""


class Task(Protocol):
    """A model with its data."""

    @property
    def buckets(self) -> Sequence[Hashable]:
        """A key for each training example. Examples of one key are padded to one shape."""

    def batch(self, indices: Sequence[int], rng: np.random.Generator) -> Any:
        """The arrays for these examples."""

    def init(self, key: jax.Array) -> Params:
        """A dictionary of the model's parts."""

    def loss(self, params: Params, batch: Any, key: jax.Array) -> jax.Array:
        """A scalar. It is pure, and is traced under `jax.jit`."""

    def evaluate(self, params: Params) -> dict[str, float]:
        """Scores on dev. The best checkpoint is the one with the highest `f1`."""

    def checkpoint(self, params: Params, scores: dict[str, float]) -> checkpoint.Checkpoint: ...


class State(NamedTuple):
    params: Params
    optimiser: optax.OptState
    loss_sum: jax.Array
    """Over the epoch so far. It stays NaN once a loss or a gradient was not finite."""


@dataclasses.dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, float]] = dataclasses.field(default_factory=list)
    """A row for each finished epoch."""


def train(prepare: Callable[[], Task], config: TrainConfig, workdir: Path) -> None:
    """Trains to the last epoch, from wherever the state in a claimed workdir stands."""
    progress = _read_progress(workdir)
    if len(progress.history) < config.epochs:
        _train(prepare(), config, workdir, progress)
    best = max(progress.history, key=lambda row: (row["dev_f1"], row["epoch"]))
    logger.info(
        "The run in %s is finished. Its best epoch is %d, with dev F1 %.1f.",
        workdir,
        best["epoch"],
        100 * best["dev_f1"],
    )


def _train(task: Task, config: TrainConfig, workdir: Path, progress: Progress) -> None:
    def plan(epoch: int) -> list[list[int]]:
        return bucketed(task.buckets, config.batch_size, _rng(config.seed, 0, epoch))

    per_epoch = len(plan(0))
    total = per_epoch * config.epochs
    optimiser = make_optimiser(config, total)
    init_key, dropout_key = jax.random.split(jax.random.key(config.seed))
    params = task.init(init_key)
    state = State(params, optimiser.init(params), jnp.zeros(()))
    if saved := checkpoint.newest(workdir / STATE):
        logger.info("Resuming at step %d of %d.", progress.step, total)
        state = jax.device_put(checkpoint.load_arrays(saved / "arrays", state))
    size = sum(leaf.size for leaf in jax.tree.leaves(params))
    logger.info("Training %s parameters on the %s.", f"{size:,}", jax.default_backend().upper())

    step = jax.jit(functools.partial(train_step, task.loss, optimiser), donate_argnums=0)
    saved_at = time.monotonic()
    started = saved_at - progress.seconds
    with tqdm(total=total, initial=progress.step, unit="step", disable=None) as bar:
        for epoch in range(len(progress.history), config.epochs):
            for indices in plan(epoch)[progress.step % per_epoch :]:
                batch = task.batch(indices, _rng(config.seed, 1, progress.step))
                state = step(state, batch, dropout_key, progress.step)
                progress.step += 1
                bar.update()
                done = progress.step - epoch * per_epoch
                if done % _CHECK_STEPS and done < per_epoch:
                    continue
                loss = _finite(float(state.loss_sum) / done, progress.step, workdir)
                bar.set_postfix(epoch=epoch + 1, loss=f"{loss:.3f}", refresh=False)
                progress.seconds = time.monotonic() - started
                if done == per_epoch:
                    _finish_epoch(task, state.params, loss, progress, workdir)
                    state = state._replace(loss_sum=jnp.zeros(()))
                if done == per_epoch or time.monotonic() - saved_at >= config.save_seconds:
                    _save_state(workdir, state, progress)
                    saved_at = time.monotonic()


def make_optimiser(config: TrainConfig, steps: int) -> optax.GradientTransformation:
    """AdamW, with weight decay on matrices only."""
    warmup = max(1, round(config.warmup * steps))

    def schedule(step: Any) -> jax.Array:
        falling = (steps - step) / max(1, steps - warmup + 1)
        return config.learning_rate * jnp.minimum((step + 1) / warmup, falling)

    return optax.chain(
        optax.clip_by_global_norm(config.clip_norm),
        optax.adamw(
            schedule,
            b2=0.99,
            weight_decay=config.weight_decay,
            mask=lambda params: jax.tree.map(lambda leaf: leaf.ndim > 1, params),
        ),
        optax.masked(
            optax.scale(config.pretrained_rate),
            lambda params: {name: name == "pretrained" for name in params},
        ),
    )


def train_step(
    loss_of: Callable[[Params, Any, jax.Array], jax.Array],
    optimiser: optax.GradientTransformation,
    state: State,
    batch: Any,
    key: jax.Array,
    step: int,
) -> State:
    loss, gradients = jax.value_and_grad(loss_of)(
        state.params, batch, jax.random.fold_in(key, step)
    )
    updates, optimiser_state = optimiser.update(gradients, state.optimiser, state.params)
    loss = jnp.where(jnp.isfinite(optax.tree.norm(gradients)), loss, jnp.nan)
    return State(optax.apply_updates(state.params, updates), optimiser_state, state.loss_sum + loss)


def _rng(*seeds: int) -> np.random.Generator:
    return np.random.default_rng(seeds)


def _finite(loss: float, step: int, workdir: Path) -> float:
    if not np.isfinite(loss):
        best = checkpoint.newest(workdir / checkpoint.BEST)
        kept = f"The last good checkpoint is {best}." if best else "No epoch had finished."
        raise FactlinkError(
            f"{workdir}: the loss became NaN by step {step}, so training stopped. {kept} "
            "Start again in a new --workdir with a lower learning_rate."
        )
    return loss


def _finish_epoch(
    task: Task, params: Params, loss: float, progress: Progress, workdir: Path
) -> None:
    """Scores the epoch. This comes before the state is saved, so a kill only repeats it."""
    scores = task.evaluate(params)
    folder = checkpoint.step_folder(workdir / checkpoint.BEST, progress.step)
    is_best = all(scores["f1"] >= row["dev_f1"] for row in progress.history)
    if is_best and not folder.exists():
        with files.replacing_folder(folder) as scratch:
            checkpoint.save_checkpoint(scratch, task.checkpoint(params, scores))
    checkpoint.keep_newest(folder.parent)
    epoch = len(progress.history) + 1
    progress.history.append(
        {"epoch": epoch, "step": progress.step, "seconds": round(progress.seconds), "loss": loss}
        | {f"dev_{name}": value for name, value in scores.items()}
    )
    files.write_records(workdir / METRICS, progress.history)
    logger.info("Epoch %d: loss %.3f, dev F1 %.1f.", epoch, loss, 100 * scores["f1"])


def _save_state(workdir: Path, state: State, progress: Progress) -> None:
    with files.replacing_folder(checkpoint.step_folder(workdir / STATE, progress.step)) as scratch:
        checkpoint.save_arrays(scratch / "arrays", state)
        files.write_json(scratch / "progress.json", dataclasses.asdict(progress))
    checkpoint.keep_newest(workdir / STATE)


def _read_progress(workdir: Path) -> Progress:
    saved = checkpoint.newest(workdir / STATE)
    return Progress(**files.read_json(saved / "progress.json")) if saved else Progress()
