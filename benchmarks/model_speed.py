"""Each step in ours, with literal routing and in PyTorch. They take turns, each in a process."""

import concurrent.futures
import contextlib
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from processes import PeakMemory

from factlink_core.nn.allocator import keep_freed_memory

TASKS = {
    **{"gru": 32, "lstm": 50, "routing": 50},
    **{"bed_train": 32, "bed_inference": 32, "bed_inference_cached": 256, "capsnet_train": 50},
}
"""With their batch sizes. A kernel is timed forward and backward."""
_TURNS, _TURN_SECONDS = 5, 0.5

_step: Callable[[], Any]


def compare(tasks: list[str]) -> Iterator[dict[str, Any]]:
    peak = _alone(_matrix_peak)
    yield {"what": "matrix peak", "gflops": round(peak / 1e9)}
    for task in tasks:
        rivals = ["literal_routing"] * (task in ("routing", "capsnet_train")) + ["pytorch"]
        rivals += ["pytorch_padded"] * (task in ("bed_train", "bed_inference"))
        results = _in_turns(task, ["ours", *rivals])
        ours = results["ours"]
        for name, result in results.items():
            row = {"what": task, "by": name, "ms": round(1e3 * result["seconds"], 1)}
            row |= {key: round(result[key], 1) for key in ("compile_s", "peak_mb")}
            row["per_second"] = round(TASKS[task] / result["seconds"], 1)
            if name == "ours":
                yield row | {"share_of_peak": round(ours["flops"] / ours["seconds"] / peak, 2)}
            else:
                is_close = np.isclose(result["output"], ours["output"], rtol=1e-3, atol=0)
                ratio = round(result["seconds"] / ours["seconds"], 2)
                yield row | {"times_ours": ratio, "equal_outputs": float(np.mean(is_close))}


def _in_turns(task: str, names: list[str]) -> dict[str, dict[str, Any]]:
    """Turns let a machine whose speed drifts slow all alike. Each one's best time counts."""
    work = _alone(_workload, task)
    with contextlib.ExitStack() as stack:
        pools = {name: stack.enter_context(_process()) for name in names}
        firsts = {n: pool.submit(_prepare, n, task, *work).result() for n, pool in pools.items()}
        turns = [{n: p.submit(_turn).result() for n, p in pools.items()} for _ in range(_TURNS)]
    return {name: firsts[name] | {"seconds": min(t[name] for t in turns)} for name in names}


def _process() -> concurrent.futures.Executor:
    return concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _alone(function: Callable[..., Any], *arguments: Any) -> Any:
    with _process() as pool:
        return pool.submit(function, *arguments).result()


def _workload(task: str) -> Any:
    from workloads import workload

    return workload(task, TASKS[task])


def _matrix_peak() -> float:
    from jax_steps import matrix_peak

    global _step
    _step, flops = matrix_peak()
    return flops / min(_turn() for _ in range(_TURNS))


def _prepare(name: str, task: str, weights: Any, batch: Any) -> dict[str, Any]:
    """Both frameworks get the allocator setting that our training has."""
    global _step
    keep_freed_memory()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # The processes share a GPU.
    if is_torch := name.startswith("pytorch"):
        import torch
        import torch_steps
    else:
        import jax
        import jax_steps

        jax.config.update("jax_enable_compilation_cache", False)
        if name == "literal_routing":
            jax_steps.use_literal_routing()
    with PeakMemory(os.getpid()) as memory:
        started, flops = time.perf_counter(), 0
        if is_torch:
            _step = torch_steps.make_step(task, weights, batch, padded=name.endswith("padded"))
        else:
            _step, flops = jax_steps.make_step(task, weights, batch)
        output = np.asarray(_step())
        compiling = time.perf_counter() - started - _turn()
    if is_torch:
        on_device = torch.cuda.max_memory_allocated() if torch.cuda.is_available() else 0
    else:
        on_device = (jax.devices()[0].memory_stats() or {}).get("peak_bytes_in_use", 0)
    timing = {"compile_s": max(0, compiling), "flops": flops}
    return timing | {"peak_mb": (on_device or memory.peak - memory.first) / 1e6, "output": output}


def _turn() -> float:
    times = list[float]()
    while sum(times) < _TURN_SECONDS:
        started = time.perf_counter()
        _step()
        times.append(time.perf_counter() - started)
    return min(times)
