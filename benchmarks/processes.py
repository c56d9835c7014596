"""Timing whole `factlink` processes, and the memory of a process with its children."""

import contextlib
import subprocess
import sys
import threading
import time
from typing import Any, Self

import psutil

BUNDLED = "--checkpoint=bundled"
"""The model that these measure. `reader.py` measures the default one."""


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
        while not self._done.wait(0.25):
            self.peak = max(self.peak, resident(self._pid))


def command(*words: object) -> list[str]:
    return [sys.executable, "-m", "factlink", *map(str, words)]


def measure(what: str, *words: object) -> dict[str, Any]:
    started, quiet = time.monotonic(), subprocess.DEVNULL
    process = subprocess.Popen(command(*words), stdout=quiet, stderr=subprocess.PIPE, text=True)
    with PeakMemory(process.pid) as memory:
        said = process.communicate()[1]
        seconds = time.monotonic() - started
    if process.returncode:
        sys.exit(f"{what} failed: {said}")
    return {"what": what, "seconds": round(seconds, 2), "peak_mb": round(memory.peak / 1e6)}
