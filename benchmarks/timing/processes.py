"""Timing whole `factlink` processes, and the memory of a process with its children."""

import concurrent.futures
import contextlib
import functools
import itertools
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, Self, TypeVar

import psutil

Result = TypeVar("Result")
Rows = Iterator[dict[str, Any]]
"""Of a table of the report."""

LIGHT = "small"
"""The model that needs no download. Beside it, the cost of all else shows most."""


@functools.cache
def checkpoints() -> list[str]:
    """`base` is timed only if its encoder is in the cache."""
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    if subprocess.run(command("download"), env=offline, capture_output=True).returncode:
        print("`base` is left out. To have it, run `factlink download` first.", file=sys.stderr)
        return [LIGHT]
    return ["base", LIGHT]


def new_process() -> concurrent.futures.Executor:
    return concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def alone(function: Callable[..., Result], *arguments: Any) -> Result:
    """In a process of its own, so that this one never holds a GPU."""
    with new_process() as pool:
        return pool.submit(function, *arguments).result()


def resident(pid: int) -> int:
    """In bytes. Pages that the processes share count once for each."""
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        return sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
    return 0


class PeakMemory:
    def __init__(self, pid: int) -> None:
        self._pid, self._done = pid, threading.Event()
        self.first = self.peak = resident(pid)
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        pauses = itertools.chain([0.05] * 60, itertools.repeat(0.25))
        while not self._done.wait(next(pauses)):
            self.peak = max(self.peak, resident(self._pid))


def command(*words: object) -> list[str]:
    return [sys.executable, "-m", "factlink", *map(str, words)]


def measure(*words: object) -> dict[str, Any]:
    return run_command(*words)[1]


def run_command(*words: object) -> tuple[str, dict[str, Any]]:
    """What it said on standard error, and its time and memory."""
    started, quiet = time.monotonic(), subprocess.DEVNULL
    process = subprocess.Popen(command(*words), stdout=quiet, stderr=subprocess.PIPE, text=True)
    with PeakMemory(process.pid) as memory:
        said = process.communicate()[1]
        seconds = time.monotonic() - started
    if process.returncode:
        sys.exit(f"factlink {' '.join(map(str, words))} failed: {said}")
    return said, {"seconds": round(seconds, 2), "peak MB": round(memory.peak / 1e6)}
