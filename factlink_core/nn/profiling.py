"""What `--profile` measures. Outside `profiled`, these hooks do nothing."""

import contextlib
import dataclasses
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import jax

from factlink_core.nn.costs import matrix_flops

Item = TypeVar("Item")

COMPILING, TRACING = "compiling", "recording the trace"


@dataclasses.dataclass
class Kernel:
    """A jitted function at one set of shapes."""

    name: str
    flops: int
    bytes_in_and_out: int
    scratch_bytes: int
    calls: int = 0
    seconds: float = 0.0


@dataclasses.dataclass
class Profile:
    folder: Path
    seconds: Counter[str] = dataclasses.field(default_factory=Counter)
    """By stage. A stage's time leaves out that of the stages within it."""
    kernels: list[Kernel] = dataclasses.field(default_factory=list)
    compilations: int = 0
    has_trace: bool = False
    _stage: str = "other"
    _since: float = dataclasses.field(default_factory=time.perf_counter)

    def switch_to(self, stage: str) -> str:
        """Returns the stage that this ends."""
        ended, now = self._stage, time.perf_counter()
        self.seconds[ended] += now - self._since  # type: ignore[assignment]
        self._stage, self._since = stage, now
        return ended


_profile: Profile | None = None
_is_tracing = False


@contextlib.contextmanager
def profiled(profile: Profile) -> Iterator[None]:
    global _profile

    def count(event: str, duration_secs: float, **_: Any) -> None:
        profile.compilations += event == "/jax/core/compile/backend_compile_duration"

    jax.monitoring.register_event_duration_secs_listener(count)
    _profile = profile
    try:
        yield
    finally:
        _profile = None
        profile.switch_to("other")
        jax.monitoring.unregister_event_duration_listener(count)


def is_on() -> bool:
    return _profile is not None


@contextlib.contextmanager
def stage(name: str) -> Iterator[None]:
    if not (profile := _profile):
        yield
    elif _is_tracing:
        with jax.profiler.TraceAnnotation(name):
            yield
    else:
        outer = profile.switch_to(name)
        try:
            yield
        finally:
            profile.switch_to(outer)


def timed(name: str, items: Iterable[Item]) -> Iterator[Item]:
    """Making each item is a stage."""
    iterator = iter(items)
    return iter(stage(name)(iterator.__next__), object()) if _profile else iterator


def trace_once(work: Callable[[], object]) -> None:
    """Does the work once to warm it up, and again under the tracer. It must change nothing."""
    global _is_tracing
    if not (profile := _profile) or profile.has_trace:
        return
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    with stage(TRACING):
        _is_tracing = profile.has_trace = True
        try:
            jax.block_until_ready(work())
            with jax.profiler.trace(
                profile.folder, create_perfetto_trace=True, profiler_options=options
            ):
                jax.block_until_ready(work())
        finally:
            _is_tracing = False


def jit(name: str, function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """`jax.jit`. Under a profile, each call is waited for, timed and counted."""

    def named(*arguments: Any) -> Any:
        return function(*arguments)

    named.__name__ = name
    jitted, kernels = jax.jit(named, **options), dict[Any, Kernel]()

    def call(*arguments: Any) -> Any:
        if not (profile := _profile):
            return jitted(*arguments)
        shapes = tuple(map(jax.typeof, jax.tree.leaves(arguments)))
        if shapes not in kernels:
            outer = profile.switch_to(COMPILING)
            kernels[shapes] = _measured(name, jitted.trace(*arguments))
            profile.kernels.append(kernels[shapes])
            profile.switch_to(outer)
        with stage(name):
            if _is_tracing:
                return jitted(*arguments)
            started = time.perf_counter()
            result = jax.block_until_ready(jitted(*arguments))
            kernels[shapes].calls += 1
            kernels[shapes].seconds += time.perf_counter() - started
        return result

    return call


def _measured(name: str, traced: Any) -> Kernel:
    memory = traced.lower().compile().memory_analysis()
    moved = memory.argument_size_in_bytes + memory.output_size_in_bytes
    return Kernel(name, matrix_flops(traced.jaxpr.jaxpr), moved, memory.temp_size_in_bytes)
