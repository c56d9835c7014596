"""Checkpoints that are published on Hugging Face."""

import functools
import re
from pathlib import Path

from factlink_core.errors import FactlinkError
from factlink_core.extras import import_extra

_REPOSITORY = re.compile(r"(?!runs/)(\w[\w.-]*)/\w[\w.-]*(@[\w./-]+)?", re.ASCII)


def is_repository(given: str) -> bool:
    """`OWNER/NAME[@REVISION]`. A mistyped path below a folder that exists is not sent anywhere."""
    match = _REPOSITORY.fullmatch(given)
    return match is not None and not Path(match[1]).exists()


@functools.cache
def fetch_checkpoint(given: str) -> Path:
    """Its files are those of a checkpoint folder. Of any other repository, nothing is fetched."""
    hub = import_extra(
        "huggingface_hub", "pretrained", f"{given}: there is no such folder, and Hugging Face"
    )
    name, _, revision = given.partition("@")
    try:
        hub.hf_hub_download(name, "checkpoint.json", revision=revision or None)
        wanted = ["*.json", "arrays/*"]
        return Path(hub.snapshot_download(name, revision=revision or None, allow_patterns=wanted))
    except Exception as error:  # Its HTTP client's errors share no class with its own.
        raise FactlinkError(
            f"{given}: there is no such folder, and no factlink checkpoint of that name can be "
            f"fetched from Hugging Face ({type(error).__name__}). Check the name and the network."
        ) from error
