"""Typed configs: the trainer's values, presets as Python files, and `KEY=VALUE` changes."""

import dataclasses
import difflib
import logging
import math
import runpy
import types
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from factlink_core.errors import FactlinkError

Precision = Literal["float32", "bfloat16"]

logger = logging.getLogger(__name__)

AUTO = "auto"
"""How `--set` writes None, which leaves a value for training to choose."""


def bounded(default: Any, low: float, below: float = math.inf) -> Any:
    """A numeric field that must be at least `low` and under `below`."""
    return dataclasses.field(default=default, metadata={"range": (low, below)})


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """What the trainer needs. Each model's config adds its own values."""

    seed: int = bounded(0, 0, 2**31)
    epochs: int = bounded(10, 1)
    patience: int = bounded(0, 0)
    """Unless it is 0, the run stops after so many epochs that did not beat the best on dev."""
    batch_size: int = bounded(64, 1)
    accumulation: int = bounded(1, 1)
    """So many batches make one update, with the mean of their gradients."""
    learning_rate: float = bounded(1e-3, 0)
    """The peak: it rises over the first `warmup` of the steps, then falls linearly."""
    pretrained_rate: float = bounded(1.0, 0)
    """What the learning rate is multiplied by for the parameters under the key `pretrained`."""
    warmup: float = bounded(0.03, 0, 1)
    final_rate: float = bounded(0.0, 0)
    """The share of the peak that the rate ends at. With 1 and no warm-up, it is constant."""
    averaging: float = bounded(0.0, 0, 1)
    """Unless it is 0, the saved weights are a moving average over this share of the steps."""
    weight_decay: float = bounded(0.0, 0)
    clip_norm: float = bounded(1.0, 1e-6)
    precision: Precision = "float32"
    """Of the factors in an encoder's matrix products."""
    save_seconds: float = bounded(60.0, 0)
    """How often the state to resume from is saved within an epoch. It changes no result."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, kind = getattr(self, field.name), field.type
            if not _has_type(value, kind):
                raise FactlinkError(f"{field.name} is {value!r}. It must be {_describe(kind)}.")
            low, below = field.metadata.get("range", (None, None))
            if low is not None and value is not None and not low <= value < below:
                limit = f" and under {below}" if below < math.inf else ""
                raise FactlinkError(f"{field.name} is {value}. It must be at least {low}{limit}.")

    def to_record(self) -> dict[str, Any]:
        """What two runs must share to be the same."""
        return {k: value for k, value in dataclasses.asdict(self).items() if k != "save_seconds"}

    def unused(self) -> dict[str, str]:
        """The keys that have no effect beside the other values, each with what it needs."""
        return {}


Config = TypeVar("Config", bound=TrainConfig)


def load_preset(path: Path) -> TrainConfig:
    """Runs a Python file and returns its `config`."""
    try:
        config = runpy.run_path(str(path)).get("config")
    except Exception as error:
        raise FactlinkError(f"{path}: the config does not load: {error}") from error
    if not isinstance(config, TrainConfig):
        raise FactlinkError(f"{path}: it defines no `config`. Start from a file in configs/.")
    return config


def with_settings(config: Config, settings: Iterable[str]) -> Config:
    """Applies `KEY=VALUE` strings. One that would have no effect is refused.

    A preset may hold values for settings that the user can add, so those get only a warning.
    """
    kinds = {field.name: field.type for field in dataclasses.fields(config)}
    changes = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise FactlinkError(f"--set {setting}: write it as KEY=VALUE.")
        if key not in kinds:
            known = difflib.get_close_matches(key, kinds, n=1) or kinds
            raise FactlinkError(f'--set: there is no key "{key}". Try: {", ".join(known)}.')
        changes[key] = _parse(text, kinds[key])
    config = dataclasses.replace(config, **changes)
    for key, needed in config.unused().items():
        if getattr(config, key) == getattr(type(config), key):
            continue
        if key in changes:
            raise FactlinkError(f"--set {key}: it has no effect without {needed}. Leave it out.")
        logger.warning("The config's %s has no effect without %s.", key, needed)
    return config


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The keys whose values differ."""
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]


def _parse(text: str, kind: Any) -> Any:
    """The value, or the text itself, which the config then refuses."""
    if sure := _optional(kind):
        return None if text == AUTO else _parse(text, sure)
    if kind is bool:
        return {"true": True, "false": False}.get(text.lower(), text)
    try:
        return kind(text) if kind in (int, float) else text
    except ValueError:
        return text


def _optional(kind: Any) -> Any:
    """X, if the type is `X | None`."""
    return typing.get_args(kind)[0] if isinstance(kind, types.UnionType) else None


def _has_type(value: object, kind: Any) -> bool:
    if sure := _optional(kind):
        return value is None or _has_type(value, sure)
    if typing.get_origin(kind) is Literal:
        return value in typing.get_args(kind)
    return type(value) is kind or (kind is float and type(value) is int)


def _describe(kind: Any) -> str:
    if sure := _optional(kind):
        return f"{_describe(sure)}, or {AUTO} (in Python, None)"
    if typing.get_origin(kind) is Literal:
        return "one of " + ", ".join(typing.get_args(kind))
    return {bool: "true or false", int: "a whole number", float: "a number", str: "text"}[kind]
