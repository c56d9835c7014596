"""The checkpoint, knowledge base or preset that a name stands for."""

import functools
import logging
import os
import re
from pathlib import Path

from factlink_core.errors import FactlinkError
from factlink_core.io import hub

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).resolve().parents[1]
BUNDLED = _PACKAGE / "bundled"
BASE, SMALL, SAMPLE = BUNDLED / "base", BUNDLED / "small", BUNDLED / "sample"
NAMED = {"base": BASE, "small": SMALL, "bundled": SMALL}
"""The checkpoints in the package. `bundled` names the one that needs no download."""
PRESETS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
_REPOSITORY = re.compile(r"(?!runs/)(\w[\w.-]*)/\w[\w.-]*(@[\w./-]+)?", re.ASCII)

Location = str | os.PathLike[str] | None


def find_checkpoint(given: Location) -> Path:
    """The folder of a checkpoint, downloaded if it is a repository on Hugging Face."""
    if given is None or given in NAMED:
        return NAMED[str(given or "base")]
    return _fetched(given) if isinstance(given, str) and is_repository(given) else Path(given)


def is_repository(given: str) -> bool:
    """`OWNER/NAME[@REVISION]`. A mistyped path below a folder that exists is not sent anywhere."""
    match = _REPOSITORY.fullmatch(given)
    return match is not None and not Path(match[1]).exists()


@functools.cache
def _fetched(given: str) -> Path:
    """Of a repository that is no checkpoint, nothing is fetched."""
    name, _, revision = given.partition("@")
    remedy = f"If you meant a folder, there is none at {given}."
    hub.fetch_file(name, "checkpoint.json", revision or None, remedy=remedy)
    return hub.fetch_folder(name, ["*.json", "arrays/*"], revision or None, remedy=remedy)


def checkpoint_path(given: Location) -> Path:
    """The same, named on standard error."""
    path = find_checkpoint(given)
    logger.info("Model: %s", next((f"{n}, for English." for n in NAMED if NAMED[n] == path), path))
    return path


def kb_path(given: Location) -> Path:
    if given is None or Path(given) == SAMPLE:
        logger.info("Knowledge base: the bundled example. For your own entities, give --kb.")
        return SAMPLE if given else SAMPLE / "entities.jsonl"  # With all the model's relations.
    logger.info("Knowledge base: %s", given)
    return Path(given)


def preset_path(given: str) -> Path:
    """A config file, or a preset by its name or as `configs/NAME.py`."""
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.py"))}
    if Path(given).is_file():
        return Path(given)
    if preset := presets.get(given.removeprefix("configs/").removesuffix(".py")):
        return preset
    raise FactlinkError(
        f"{given}: there is no such config file. The presets: {', '.join(presets)}."
    )
