"""32 callers on one `factlink serve` over loopback. Each sends a few sentences, and waits."""

import concurrent.futures
import contextlib
import functools
import http.client
import itertools
import json
import re
import statistics
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from factlink_core.io import files
from factlink_core.nn.batching import chunked
from timing.processes import PeakMemory, command

_CALLERS, _TEXTS = 32, 4


def measure_server(flags: Sequence[str], output: Path, singles: list[str]) -> dict[str, Any]:
    """On the texts of the command's `output`, which each answer must equal. Then on `singles`."""
    expected = [line for _, line in files.read_records(output)]
    texts = [line["text"] for line in expected]
    with _serving(flags) as (port, pid), PeakMemory(pid) as memory:
        ask = functools.partial(_ask, threading.local(), port)
        started = time.monotonic()
        with concurrent.futures.ThreadPoolExecutor(_CALLERS) as pool:
            answers = [own for answer in pool.map(ask, chunked(texts, _TEXTS)) for own in answer]
        seconds = time.monotonic() - started
        alone = [timeit.timeit(functools.partial(ask, [text]), number=1) for text in singles]
    if wrong := sum(not _is_same(*pair) for pair in zip(answers, expected, strict=True)):
        sys.exit(f"{wrong} of the server's answers are unlike the command's.")
    return {
        "one": statistics.median(alone),
        "seconds": seconds,
        "peak MB": round(memory.peak / 1e6),
    }


@contextlib.contextmanager
def _serving(flags: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Its port and its process id, once it is warmed up."""
    words = command("serve", *flags, "--port=0")
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = "".join(
                itertools.takewhile(lambda line: "Ready" not in line, server.stderr or ())
            )
            yield int(re.findall(r"127\.0\.0\.1:(\d+)", said)[0]), server.pid
        finally:
            server.terminate()


def _ask(caller: threading.local, port: int, texts: list[str]) -> list[Any]:
    if not hasattr(caller, "connection"):
        caller.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    body, headers = json.dumps({"texts": texts}), {"Content-Type": "application/json"}
    caller.connection.request("POST", "/extract", body, headers)
    return json.load(caller.connection.getresponse())["documents"]


def _is_same(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    """Scores may differ in their last printed digit, as they may between batches."""
    pairs = itertools.zip_longest(ours["triples"], theirs["triples"], fillvalue={"score": -1})
    return ours["text"] == theirs["text"] and all(
        a | {"score": 0} == b | {"score": 0} and abs(a["score"] - b["score"]) < 1.5e-4
        for a, b in pairs
    )
