"""What ships in the package, and the names that stand for it."""

import logging
import os
from pathlib import Path

from factlink.hub import fetch_checkpoint, is_repository
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.entries import Entry

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).resolve().parent
MODEL = _PACKAGE / "bundled" / "model"
SAMPLE = _PACKAGE / "bundled" / "sample"
PRESETS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"

Location = str | os.PathLike[str] | None


def find_checkpoint(given: Location) -> Path:
    """The folder of a checkpoint, downloaded if it is a repository on Hugging Face."""
    if given is None or given == "bundled":
        return MODEL
    return (
        fetch_checkpoint(given) if isinstance(given, str) and is_repository(given) else Path(given)
    )


def checkpoint_path(given: Location) -> Path:
    """The same, named on standard error."""
    path = find_checkpoint(given)
    logger.info("Model: %s", "the bundled one, for English." if path == MODEL else path)
    return path


def bundled_relations() -> dict[str, Entry]:
    labels = files.read_object(MODEL / "checkpoint.json")["labels"]
    return {label["id"]: Entry(**label) for label in labels}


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
