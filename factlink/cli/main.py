"""The `factlink` command: parses flags, runs one module of `commands`, and reports faults."""

import argparse
import contextlib
import functools
import gc
import importlib
import io
import logging
import os
import signal
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from factlink.cli.arguments import parse_command
from factlink.cli.overlap import kept_apart
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.io.cache import keep_compiled_code
from factlink_core.nn.allocator import keep_freed_memory

_PACKAGES = "factlink", "factlink_core", "reader_jax", "bed_jax", "capsnet_jax"
_STDOUT = Path("standard output")
"""What a write that names nothing went to. Each writer of a file names its own."""


class _CauseOnly(logging.Formatter):
    """JAX logs a whole traceback if it has CUDA and finds no GPU."""

    def formatException(self, ei: Any) -> str:
        return str(ei[1])


def _unless_late(unraisable: Any) -> None:
    """After a save has failed, each of Orbax's other writes finds its event loop closed."""
    if str(unraisable.exc_value) != "Event loop is closed":
        sys.__unraisablehook__(unraisable)


def main() -> None:
    status = run(parse_command(sys.argv[1:]))
    gc.freeze()  # Collecting JAX's objects on the way out takes half a second.
    sys.exit(status)


def run(args: argparse.Namespace) -> int:
    """Runs a command as the whole process, and returns the exit status."""
    set_up_process(batch_job=args.command in ("train", "experiments", "extract", "eval"))
    try:
        with files.naming(_STDOUT), kept_apart(args), _profiling(getattr(args, "profile", None)):
            _command(args.command).run(args)
            sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        _drop_output()
        return 141
    except FactlinkError as error:
        print(error, file=sys.stderr)
        return 1
    except OSError as error:
        if (place := error.filename or "factlink") == str(_STDOUT):
            _drop_output()
        print(f"{place}: {error.strerror or error}. Check the path and the disk.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return 0


@functools.cache
def _command(name: str) -> ModuleType:
    """Its imports make very many objects, which all stay, so the collector need never see them."""
    gc.disable()
    try:
        return importlib.import_module(f"factlink.cli.commands.{name}")
    finally:
        gc.freeze()
        gc.enable()


def _drop_output() -> None:
    """Python would try to write the rest again as it exits, and report that too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _profiling(folder: Path | None) -> contextlib.AbstractContextManager[None]:
    if not folder:
        return contextlib.nullcontext()
    from factlink.cli.profile_report import reporting  # Here, since it starts JAX.

    return reporting(folder)


def set_up_process(*, batch_job: bool) -> None:
    """Call it before JAX is imported. A batch job keeps its freed memory, and a server does not."""
    if batch_job:
        keep_freed_memory()
    keep_compiled_code()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's products here are all small.
    sys.setswitchinterval(0.001)  # The thread that reads the workers' results needs its turn.
    handler = logging.StreamHandler()
    handler.setFormatter(_CauseOnly())
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    sys.unraisablehook = _unless_late
    logging.getLogger("absl").setLevel(logging.CRITICAL)  # Orbax logs what we report ourselves.
    for package in _PACKAGES:
        logging.getLogger(package).setLevel(logging.INFO)
    # Candidates are millions of small tuples with no cycle, which the collector would rescan.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # CSV brings its own line ends.
    # As an exception, a plain `kill` removes half-written files on its way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
