"""Fetching files from Hugging Face, into its own cache."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import huggingface_hub

from factlink_core.errors import FactlinkError

_REFUSED = 401, 403, 404
"""A private repository and one that does not exist answer alike."""


def fetch_file(repository: str, file: str, revision: str | None = None, *, remedy: str) -> Path:
    """If `revision` is a commit's full hash and the file is in the cache, no request is made.

    `remedy` is the sentence that ends an error.
    """
    with _reporting(repository, file, remedy):
        if re.fullmatch("[0-9a-f]{40}", revision or ""):
            # `hf_hub_download` finds it too, but may first make a request to build its headers.
            cached = huggingface_hub.try_to_load_from_cache(repository, file, revision=revision)
            if isinstance(cached, str):
                return Path(cached)
        return Path(huggingface_hub.hf_hub_download(repository, file, revision=revision))


def fetch_folder(
    repository: str, patterns: list[str], revision: str | None = None, *, remedy: str
) -> Path:
    """The folder that holds each file whose name matches."""
    with _reporting(repository, "files", remedy):
        return Path(
            huggingface_hub.snapshot_download(
                repository, revision=revision, allow_patterns=patterns
            )
        )


@contextlib.contextmanager
def _reporting(repository: str, what: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Its HTTP client's errors share no class with its own.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in _REFUSED or isinstance(error, huggingface_hub.errors.HFValidationError):
            cause = f"Hugging Face has no {what} under that name, or none that is open to you"
        elif isinstance(error, OSError) and error.strerror:
            cache = huggingface_hub.constants.HF_HUB_CACHE
            cause = f"its {what} cannot be kept in {cache} ({error.strerror}; HF_HOME moves it)"
        else:
            cause = (
                f"the download of its {what} from Hugging Face failed ({type(error).__name__}). "
                "Check the network, and run the command again"
            )
        raise FactlinkError(f"{repository}: {cause}. {remedy}") from error
