"""Each step in ours, with literal routing and in PyTorch. They take turns, each in a process."""

import contextlib
import functools
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from factlink_core.nn.allocator import keep_freed_memory
from timing.processes import PeakMemory, Rows, alone, new_process

TASKS = {
    "reader_train": "The reader on MiniLM-L6: a train step",
    "reader_inference": "The reader: inference",
    "bed_train": "BED at the paper's size: a train step",
    "bed_inference": "BED: inference",
    "bed_inference_cached": "BED: inference, with entities already encoded",
    "capsnet_train": "Att-CapNet at NYT-10's shapes: a train step",
    "gru": "GRU of 512, with gradients",
    "lstm": "Bi-LSTM of 256, with gradients",
    "routing": "Routing of 1,536 capsules to 53, with gradients",
}
_TURNS, _TURN_SECONDS = 5, 0.5

_step: Callable[[], Any]
_lasting = contextlib.ExitStack()


def compare(task: str, precision: str) -> Rows:
    """Each rival's time is given as a multiple of ours."""
    rivals = ["PyTorch", *["PyTorch, padded"] * (task in ("bed_train", "bed_inference"))]
    rivals += ["literal routing"] * (task in ("routing", "capsnet_train"))
    sentences, *work = alone(_workload, task)
    results = _in_turns(["ours", *rivals], task, *work, precision)
    ours = results.pop("ours")
    seconds, tolerance = ours["seconds"], 1e-3 if precision == "float32" else 5e-2
    row = {"step": TASKS[task], "sentences": sentences, "ms": round(1e3 * seconds, 1)}
    row |= {"sentences a second": round(sentences / seconds)}
    row |= {"share of peak": f"{ours['flops'] / seconds / _peak(precision):.0%}"}
    row |= {"peak MB": round(ours["peak_mb"]), "compiling, s": round(ours["compile_s"], 1)}
    equal = min(
        np.isclose(rival["output"], ours["output"], tolerance, 0).mean()
        for rival in results.values()
    )
    row["equal outputs"] = f"{equal:.0%}"
    yield row | {name: round(rival["seconds"] / seconds, 2) for name, rival in results.items()}


def _in_turns(names: list[str], *work: Any) -> dict[str, dict[str, Any]]:
    """Turns let a machine whose speed drifts slow all alike. Each one's best time counts."""
    with contextlib.ExitStack() as stack:
        pools = {name: stack.enter_context(new_process()) for name in names}
        firsts = {name: pool.submit(_prepare, name, *work).result() for name, pool in pools.items()}
        turns = [{n: p.submit(_turn).result() for n, p in pools.items()} for _ in range(_TURNS)]
    return {name: firsts[name] | {"seconds": min(t[name] for t in turns)} for name in names}


def _workload(task: str) -> tuple[int, Any, Any]:
    from timing.workloads import SENTENCES_IN_A_ROW, batch_size, workload

    each = SENTENCES_IN_A_ROW if task.startswith("reader") else 1
    return each * batch_size(task), *workload(task)


@functools.cache
def _peak(precision: str) -> float:
    """The operations a second of one large product."""
    return alone(_matrix_peak, precision)


def _matrix_peak(precision: str) -> float:
    from factlink_core.nn.precision import using
    from timing.jax_steps import matrix_peak

    global _step
    _lasting.enter_context(using(precision))
    _step, flops = matrix_peak()
    return flops / min(_turn() for _ in range(_TURNS))


def _prepare(name: str, task: str, weights: Any, batch: Any, precision: str) -> dict[str, Any]:
    """Both frameworks get the allocator setting that our training has."""
    global _step
    keep_freed_memory()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # The processes share a GPU.
    if is_torch := name.startswith("PyTorch"):
        import torch

        from timing import torch_steps
    else:
        import jax

        from factlink_core.nn.precision import using
        from timing import jax_steps

        jax.config.update("jax_enable_compilation_cache", False)
        if name == "literal routing":
            jax_steps.use_literal_routing()
    with PeakMemory(os.getpid()) as memory:
        started, flops = time.perf_counter(), 0
        if is_torch:
            _step = torch_steps.make_step(
                task, weights, batch, precision, padded=name.endswith("padded")
            )
        else:
            _lasting.enter_context(using(precision))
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
