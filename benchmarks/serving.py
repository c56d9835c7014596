"""32 callers on one `factlink serve` over loopback, beside `factlink extract` on the same texts.

    python benchmarks/serving.py DATA [--seconds=120] [--texts=4]

DATA is a data folder. Each caller sends `--texts` new sentences of its `train` split, and waits.
Each answer is checked against the command's output.
"""

import argparse
import concurrent.futures
import http.client
import itertools
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from processes import BUNDLED, command, measure, resident

from factlink_core.corpus.data_folder import require_part
from factlink_core.io import files

CALLERS = 32

Answer = tuple[int, float, list[Any] | None]
"""The number of the request's first text, its seconds, and its documents unless it was lost."""


def call(port: int, texts: list[str], size: int, starts: Iterator[int], end: float) -> list[Answer]:
    connection, answers = http.client.HTTPConnection("127.0.0.1", port, timeout=60), list[Answer]()
    while (started := time.monotonic()) < end:
        first, documents = next(starts), None
        body = json.dumps({"texts": [texts[n % len(texts)] for n in range(first, first + size)]})
        try:
            connection.request("POST", "/extract", body, {"Content-Type": "application/json"})
            documents = json.load(connection.getresponse()).get("documents")
        except (OSError, http.client.HTTPException):
            connection.close()
        answers.append((first, time.monotonic() - started, documents))
    return answers


def load(kb: str, texts: list[str], size: int, seconds: int) -> tuple[list[Answer], list[int]]:
    """The answers, and the server's megabytes after each sixth of the time."""
    words = command("serve", BUNDLED, kb, "--port=0")
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = "".join(
                itertools.takewhile(lambda line: "Ready" not in line, server.stderr or ())
            )
            port = int(re.findall(r"127\.0\.0\.1:(\d+)", said)[0])
            job = port, texts, size, itertools.count(0, size), time.monotonic() + seconds
            with concurrent.futures.ThreadPoolExecutor(CALLERS) as pool:
                callers, memory = [pool.submit(call, *job) for _ in range(CALLERS)], []
                for _ in range(6):
                    time.sleep(seconds / 6)
                    memory.append(round(resident(server.pid) / 1e6))
            return [answer for caller in callers for answer in caller.result()], memory
        finally:
            server.terminate()


def is_same(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    """Scores may differ in their last printed digit, as they may between batches."""
    pairs = itertools.zip_longest(ours["triples"], theirs["triples"], fillvalue={"score": -1})
    return ours["text"] == theirs["text"] and all(
        a | {"score": 0} == b | {"score": 0} and abs(a["score"] - b["score"]) < 1.5e-4
        for a, b in pairs
    )


def main(args: argparse.Namespace, scratch: Path) -> None:
    texts = [line["text"] for _, line in files.read_records(require_part(args.data, "train"))]
    kb, source, output = f"--kb={scratch}/kb", scratch / "texts.jsonl", scratch / "facts.jsonl"
    measure("build", "kb", "build", require_part(args.data, "entities"), f"--output={scratch}/kb")
    answers, memory = load(kb, texts, args.texts, args.seconds)
    count = len(answers) * args.texts
    files.write_records(source, ({"text": texts[n % len(texts)]} for n in range(count)))
    plain = measure("extract", "extract", source, BUNDLED, kb, f"--output={output}")["seconds"]
    expected = [line for _, line in files.read_records(output)]
    wrong = sum(
        len(documents) != args.texts
        or not all(map(is_same, documents, expected[first : first + args.texts]))
        for first, _, documents in answers
        if documents is not None
    )
    row = {"requests": len(answers), "lost": sum(a[2] is None for a in answers), "wrong": wrong}
    times = {"median_ms": round(1e3 * statistics.median(seconds for _, seconds, _ in answers))}
    rates = {
        "per_second": round((count - row["lost"] * args.texts) / args.seconds),
        "command_per_second": round(count / plain),
    }
    print(json.dumps(row | times | rates | {"memory_mb": memory}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--texts", type=int, default=4)
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
