"""Times the models and the command beside their peers, and writes WORKDIR/report.md.

    python benchmarks/speed.py [DATA] [--only=PART,...] [--precision=bfloat16] [--profile]
        [--sentences=20000] [--workdir=runs/speed]

It downloads nothing, and uses a GPU if there is one. DATA is a data folder. Without it, entities
and sentences are generated. The report keeps the last result of each part. `--profile` adds the
profiles of an extraction and of a short training, and leaves their traces in WORKDIR.

The parts: reader_train, reader_inference, bed_train, bed_inference, bed_inference_cached,
capsnet_train, gru, lstm, routing, start, extract and latency. These take long, and run only if they
are named: interfaces, long_text and large_kb.
"""

import argparse
import functools
import json
import os
import platform
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import extraction, interfaces, scale, steps
from timing.inputs import Inputs
from timing.processes import Rows, alone, checkpoints, run_command

from factlink_core.io import files


def _step(task: str, inputs: Inputs) -> Rows:
    return steps.compare(task, inputs.precision)


USUAL: dict[str, tuple[str, Callable[[Inputs], Rows]]] = {
    **{task: ("The models", functools.partial(_step, task)) for task in steps.TASKS},
    "start": ("Starting", extraction.start),
    "extract": ("Extraction", extraction.extract),
    "latency": ("One sentence", extraction.latency),
}
"""Each part, with the heading of its table."""
PARTS = USUAL | {
    "interfaces": ("Interfaces", interfaces.interfaces),
    "long_text": ("Long inputs", scale.long_text),
    "large_kb": ("A large knowledge base", scale.large_kb),
}


def profiles(inputs: Inputs) -> str:
    shutil.rmtree(run := inputs.folder / "training", ignore_errors=True)
    training = "--config=reader_small", "--set=epochs=2", f"--precision={inputs.precision}"
    commands = {
        "extraction": (
            "extract",
            inputs.file(inputs.sentences // 5),
            *inputs.flags(checkpoints()[0]),
        ),
        "training": ("train", *training, f"--workdir={run}"),
    }
    sections = []
    for name, words in commands.items():
        said, _ = run_command(*words, f"--profile={inputs.folder / f'{name}_trace'}")
        sections.append(f"## The profile of {name}\n\n```\n{said}```\n")
    return "\n".join(sections)


def report(folder: Path, machine: str) -> str:
    tables: dict[str, list[dict[str, Any]]] = {}
    for part, (heading, _) in PARTS.items():
        if (path := folder / f"{part}.json").exists():
            tables.setdefault(heading, []).extend(files.read_json(path))
    lines = [f"# Speed\n\n{machine}"]
    for heading, rows in tables.items():
        columns = list(dict.fromkeys(key for row in rows for key in row))
        cells = [
            columns,
            ["---"] * len(columns),
            *([_cell(r.get(c)) for c in columns] for r in rows),
        ]
        lines += [f"\n## {heading}\n", *(f"| {' | '.join(own)} |" for own in cells)]
    return "\n".join(lines) + "\n"


def _cell(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else f"{value:,}"


def _machine() -> str:
    import jax
    import torch

    if (jax.default_backend() == "gpu") != torch.cuda.is_available():
        sys.exit("Only one of JAX and PyTorch has a GPU. Install both for CUDA, or hide the GPU.")
    cores, versions = f"{os.cpu_count()} {platform.machine()} cores", f"JAX {jax.__version__}"
    return f"{jax.devices()[0].device_kind}, {cores}, {versions}, PyTorch {torch.__version__}"


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    add = parser.add_argument
    add("data", type=Path, nargs="?")
    add("--only", type=lambda text: text.split(","), default=list(USUAL))
    add("--precision", choices=("float32", "bfloat16"), default="float32")
    add("--profile", action="store_true")
    add("--sentences", type=int, default=20_000)
    add("--workdir", type=Path, default=Path("runs/speed"))
    args = parser.parse_args()
    if unknown := set(args.only).difference(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    source = args.data.resolve().name if args.data else "generated"
    machine = f"{alone(_machine)}; {args.precision}; {source} data."
    (folder := args.workdir / re.sub(r"\W+", "_", machine)).mkdir(parents=True, exist_ok=True)
    inputs = Inputs(args.data, folder, args.precision, args.sentences)
    for part in args.only:
        files.write_json(folder / f"{part}.json", rows := list(PARTS[part][1](inputs)))
        print(*map(json.dumps, rows), sep="\n", flush=True)
        (args.workdir / "report.md").write_text(report(folder, machine), "utf-8")
    if args.profile:
        whole = f"{report(folder, machine)}\n{profiles(inputs)}"
        (args.workdir / "report.md").write_text(whole, "utf-8")
    print(f"The report is {args.workdir / 'report.md'}.")


if __name__ == "__main__":
    main()
