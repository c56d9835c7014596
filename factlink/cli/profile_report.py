"""Running a command under `--profile`, and printing what was measured."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from factlink.exports.writers import format_table
from factlink_core.nn.profiling import Kernel, Profile, profiled


@contextlib.contextmanager
def reporting(folder: Path) -> Iterator[None]:
    """A run that is interrupted is reported too."""
    folder.mkdir(parents=True, exist_ok=True)
    profile = Profile(folder)
    try:
        with profiled(profile):
            yield
    except KeyboardInterrupt:
        sys.stderr.write(_report(profile))
        raise
    sys.stderr.write(_report(profile))


def _report(profile: Profile) -> str:
    total = profile.seconds.total()
    stages = [(name, f"{s:.2f}", f"{s / total:.0%}") for name, s in profile.seconds.most_common()]
    names = dict.fromkeys(kernel.name for kernel in profile.kernels)
    kernels = [_row([k for k in profile.kernels if k.name == name]) for name in names]
    header = "function", "shapes", "calls", "GFLOP", "GFLOP/s", "MB in and out", "peak scratch MB"
    trace = f"in {profile.folder}" if profile.has_trace else "none, since no model ran"
    return (
        f"\n{format_table([('stage', 'seconds', 'share'), *stages])}"
        f"\n{format_table([header, *kernels])}"
        f"\nCompilations: {profile.compilations}. Trace: {trace}.\n"
    )


def _row(shapes: Sequence[Kernel]) -> list[str]:
    """The sums over all calls of one function."""
    gigaflops = sum(k.flops * k.calls for k in shapes) / 1e9
    seconds = sum(k.seconds for k in shapes)
    return [
        shapes[0].name,
        str(len(shapes)),
        str(sum(k.calls for k in shapes)),
        f"{gigaflops:.3f}",
        f"{gigaflops / seconds:.1f}" if seconds else "",
        f"{sum(k.bytes_in_and_out * k.calls for k in shapes) / 1e6:.1f}",
        f"{max(k.scratch_bytes for k in shapes) / 1e6:.1f}",
    ]
