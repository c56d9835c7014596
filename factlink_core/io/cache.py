"""The user's cache folder, for downloads and for compiled code."""

import contextlib
import os
import warnings
from collections.abc import Callable
from pathlib import Path

import filelock
import platformdirs

from factlink_core.io import files

_COMPILED_BYTES = 500_000_000


def cache_folder() -> Path:
    return Path(os.environ.get("FACTLINK_CACHE") or platformdirs.user_cache_dir("factlink"))


def cached_folder(name: Path, fill: Callable[[Path], None]) -> Path:
    """A folder of the cache. If it is not there, one process fills it while the others wait."""
    if not (folder := cache_folder() / name).is_dir():
        with filelock.FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                with files.replacing_folder(folder) as new:
                    fill(new)
    return folder


def keep_compiled_code() -> None:
    """Turns on JAX's persistent cache, for this process and its children, unless the user has."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        _drop_half_written(folder := cache_folder() / "compiled")
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_COMPILED_BYTES))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # A cache that is read-only or damaged costs only time.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")


def _drop_half_written(folder: Path) -> None:
    """JAX writes an entry's `-atime` last, and adds no entry while any lacks it."""
    with contextlib.suppress(OSError):
        names = files.listing(folder)
        for name in names:
            if name.endswith("-cache") and f"{name.removesuffix('cache')}atime" not in names:
                (folder / name).unlink(missing_ok=True)
