"""The one trainer. All randomness follows from the seed and the step, so a run resumes exactly."""

import contextlib
import dataclasses
import functools
import logging
import time
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import tqdm

from factlink_core.errors import FactlinkError
from factlink_core.nn import precision, profiling
from factlink_core.nn.batching import bucketed, chunked
from factlink_core.training import checkpoint, parallel
from factlink_core.training.config import TrainConfig
from factlink_core.training.optimiser import kept_params, make_optimiser
from factlink_core.training.run_record import (
    Curves,
    Progress,
    describe_saved,
    read_progress,
    read_state,
    save_epoch,
    save_state,
)
from factlink_core.training.workdir import recorded_run

logger = logging.getLogger(__name__)

Params = Any
_STRETCH = 20
"""After so many steps the host waits for the device, to read the loss."""
_TRACED_STEPS = 8
_LINE_SECONDS = 30
"""Where there is no terminal for a bar, a line of progress is logged this often."""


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


def train(prepare: Callable[[], Task], config: TrainConfig, workdir: Path) -> None:
    """Trains to the last epoch, from wherever the state in the leader's claimed workdir stands."""
    parallel.require_same(recorded_run(workdir), "config or data")
    parallel.require_same(profiling.is_on(), "--profile")
    progress = Progress(**parallel.leaders_value(dataclasses.asdict(read_progress(workdir))))
    if not _is_finished(progress, config):
        layout = parallel.Layout(config.batch_size)
        try:
            with profiling.stage("preparing"):
                run = _Run(prepare(), config, workdir, progress, layout)
            run.finish()
        except KeyboardInterrupt:
            if parallel.is_leader():
                logger.info("%s", describe_saved(workdir))
            raise
    best = max(progress.history, key=lambda row: (row["dev_f1"], row["epoch"]))
    if parallel.is_leader():
        message = "The run in %s is finished. Its best epoch is %d, with dev F1 %.1f."
        logger.info(message, workdir, best["epoch"], 100 * best["dev_f1"])


def _is_finished(progress: Progress, config: TrainConfig) -> bool:
    scores = [row["dev_f1"] for row in progress.history]
    in_vain = len(scores) - 1 - int(np.argmax(scores)) if any(scores) else 0
    return len(scores) >= config.epochs or 0 < config.patience <= in_vain


class _Run:
    def __init__(
        self,
        task: Task,
        config: TrainConfig,
        workdir: Path,
        progress: Progress,
        layout: parallel.Layout,
    ) -> None:
        self._task, self._config, self._workdir = task, config, workdir
        self._progress, self._layout = progress, layout
        parallel.require_same(zlib.crc32(repr(task.buckets).encode()), "their prepared examples")
        self._per_epoch = len(self._plan(0))
        self._total = self._per_epoch * config.epochs
        optimiser = make_optimiser(config, self._total)
        init_key, self._key = jax.random.split(jax.random.key(config.seed))
        params = task.init(init_key)
        state = read_state(workdir, State(params, jax.jit(optimiser.init)(params), jnp.zeros(())))
        self._state = layout.replicated(parallel.leaders_arrays(state))
        step = functools.partial(train_step, task.loss, optimiser)
        self._step = profiling.jit("train_step", step, donate_argnums=0, out_shardings=layout.whole)

        if progress.step:
            logger.info("Resuming at step %d of %d.", progress.step, self._total)
        size, kind = sum(leaf.size for leaf in jax.tree.leaves(params)), jax.default_backend()
        where = f"{layout.size} {kind.upper()}s" if layout.size > 1 else f"the {kind.upper()}"
        logger.info("Training %s parameters on %s.", f"{size:,}", where)

    def finish(self) -> None:
        profiling.trace_once(self._rehearse)
        progress, saved_at = self._progress, time.monotonic()
        started = saved_at - progress.seconds
        with (
            tqdm(total=self._total, initial=progress.step, unit="step", disable=None) as bar,
            contextlib.closing(Curves(self._workdir, progress.step)) as curves,
            parallel.stopping_together() as must_stop,
        ):
            for loss in self._stretches(bar):
                progress.seconds = time.monotonic() - started
                curves.add("train", {"loss": loss}, progress.step)
                bar.set_postfix(epoch=len(progress.history) + 1, loss=f"{loss:.3f}", refresh=False)
                if ends_epoch := progress.step % self._per_epoch == 0:
                    curves.add("dev", self._finish_epoch(), progress.step)
                is_due = ends_epoch or time.monotonic() - saved_at >= self._config.save_seconds
                stops = must_stop()
                if (is_due or stops) and parallel.is_leader():
                    with profiling.stage("saving"):
                        save_state(self._workdir, self._state, progress)
                    saved_at = time.monotonic()
                if stops:
                    raise KeyboardInterrupt

    def _stretches(self, bar: tqdm) -> Iterator[float]:
        """Takes the remaining steps. Every few, and at an epoch's end, it gives their mean loss."""
        progress = self._progress
        said_at, said_step = time.monotonic(), progress.step
        while not _is_finished(progress, self._config):
            epoch = len(progress.history)
            for stretch in chunked(self._plan(epoch)[progress.step % self._per_epoch :], _STRETCH):
                before = float(self._state.loss_sum)
                for indices in stretch:
                    self._state = self._take_step(self._state, indices, progress.step)
                    progress.step += 1
                    bar.update()
                    if bar.disable and (seconds := time.monotonic() - said_at) >= _LINE_SECONDS:
                        self._log_progress(epoch, seconds / (progress.step - said_step))
                        said_at, said_step = time.monotonic(), progress.step
                loss = (float(self._state.loss_sum) - before) / len(stretch)
                yield _finite(loss, progress.step, self._workdir)

    def _log_progress(self, epoch: int, step_seconds: float) -> None:
        step = self._progress.step
        loss = float(self._state.loss_sum) / (step - epoch * self._per_epoch)
        left = tqdm.format_interval(step_seconds * (self._total - step))
        message = "Step %d of %d, in epoch %d: loss %.3f, about %s left."
        logger.info(message, step, self._total, epoch + 1, loss, left)

    def _plan(self, epoch: int) -> list[list[int]]:
        config = self._config
        return bucketed(self._task.buckets, config.batch_size, _rng(config.seed, 0, epoch))

    def _take_step(self, state: State, indices: list[int], number: int) -> State:
        with profiling.stage("batches"):
            batch = self._task.batch(indices, _rng(self._config.seed, 1, number))
        with precision.using(self._config.precision):
            return self._step(state, self._layout.sharded(batch), self._key, number)

    def _rehearse(self) -> State:
        """The first steps, on a copy of the state."""
        state = self._layout.replicated(self._state)
        for number, indices in enumerate(self._plan(0)[:_TRACED_STEPS]):
            with jax.profiler.StepTraceAnnotation("train", step_num=number):
                state = self._take_step(state, indices, number)
        return state

    def _finish_epoch(self) -> dict[str, float]:
        task, progress = self._task, self._progress
        params = parallel.local(kept_params(self._state.params, self._state.optimiser))
        with profiling.stage("scoring dev"), precision.using(self._config.precision):
            scores = parallel.leaders_value(task.evaluate(params) if parallel.is_leader() else None)
        epoch, loss = len(progress.history) + 1, float(self._state.loss_sum) / self._per_epoch
        row = {"epoch": epoch, "step": progress.step, "seconds": round(progress.seconds)}
        progress.history.append(row | {"loss": loss} | {f"dev_{k}": v for k, v in scores.items()})
        self._state = self._state._replace(loss_sum=self._layout.replicated(np.float32(0)))
        if parallel.is_leader():
            with profiling.stage("saving"):
                save_epoch(self._workdir, progress, lambda: task.checkpoint(params, scores))
        logger.info("Epoch %d: loss %.3f, dev F1 %.1f.", epoch, loss, 100 * scores["f1"])
        return scores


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
    with jax.named_scope("optimiser"):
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
