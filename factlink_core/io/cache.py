"""The user's cache folder, for downloads and for compiled code."""

import os
import warnings
from pathlib import Path

import platformdirs

_COMPILED_BYTES = 500_000_000


def cache_folder() -> Path:
    return Path(os.environ.get("FACTLINK_CACHE") or platformdirs.user_cache_dir("factlink"))


def keep_compiled_code() -> None:
    """Turns on JAX's persistent cache, for this process and its children, unless the user has."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(cache_folder() / "compiled")
        os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_COMPILED_BYTES))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # A cache that is read-only or damaged costs only time.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
