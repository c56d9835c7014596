"""The models that factlink trains and loads. No other module here asks which one it has."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bed_jax.config import BedConfig
from bed_jax.experiments import corpora as bed_corpora
from bed_jax.training.run import train_bed
from bed_jax.variants import load_bed
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.data.datasets import fetch_nyt10
from capsnet_jax.task import train_capsnet
from factlink.inputs.resources import SAMPLE
from factlink_core.errors import FactlinkError
from factlink_core.extraction import FactExtractor
from factlink_core.kb.store import KnowledgeBase
from factlink_core.training.checkpoint import read_manifest, reporting_damage
from factlink_core.training.config import TrainConfig
from reader_jax.config import ReaderConfig
from reader_jax.extractor import load_reader
from reader_jax.training.task import train_reader


class Model(NamedTuple):
    config: type[TrainConfig]
    train: Callable[[Any, Path, Path, Sequence[Path]], None]
    """Takes the config, the first data folder, the workdir and the other data folders."""
    load: Callable[[Path, KnowledgeBase, bool], FactExtractor] | None
    """Takes the checkpoint, the KB and `new_relations`. A classifier of marked pairs has none."""
    corpora: Mapping[str, Callable[[], Path]]
    """The public ones that `--data` may name, each with its download."""
    tails: str = "entity"
    """The kind of tail of a relation that has none of its own."""


class Label(NamedTuple):
    """A relation that a model was trained on."""

    name: str
    tail_type: str


def capsnet_for(config: CapsNetConfig, data: Path) -> CapsNetConfig:
    """The bundled sample only shows that the code runs, so GloVe is not downloaded for it."""
    if config.vectors is None and data.resolve() == SAMPLE.resolve():
        return dataclasses.replace(config, vectors="")
    return config


def _train_capsnet(config: CapsNetConfig, data: Path, workdir: Path, more: Sequence[Path]) -> None:
    if more:
        raise FactlinkError("Att-CapNet trains on one corpus. Give --data once.")
    train_capsnet(capsnet_for(config, data), data, workdir)


MODELS = {
    "bed": Model(BedConfig, train_bed, load_bed, bed_corpora.CORPORA),
    "reader": Model(ReaderConfig, train_reader, load_reader, {}, "any"),
    "capsnet": Model(CapsNetConfig, _train_capsnet, None, {"nyt10": fetch_nyt10}),
}
"""By the "model" of a checkpoint's manifest."""


def model_of_config(config: TrainConfig, preset: Path) -> Model:
    for model in MODELS.values():
        if isinstance(config, model.config):
            return model
    kinds = ", ".join(model.config.__name__ for model in MODELS.values())
    raise FactlinkError(f"{preset}: make its `config` one of these: {kinds}.")


def model_of_checkpoint(checkpoint: Path) -> Model:
    if (name := str(read_manifest(checkpoint)[1].get("model"))) not in MODELS:
        raise FactlinkError(
            f'{checkpoint}: this is a checkpoint of the model "{name}", and this factlink has '
            f"only {', '.join(MODELS)}. Give another checkpoint, or upgrade factlink."
        )
    return MODELS[name]


def extracting_model(checkpoint: Path) -> Model:
    if not (model := model_of_checkpoint(checkpoint)).load:
        raise FactlinkError(
            f"{checkpoint}: this model classifies marked pairs, and extracts no facts. Give it to "
            "`factlink classify`, or as --verifier."
        )
    return model


def load_extractor(
    checkpoint: Path, kb: KnowledgeBase, *, new_relations: bool = False
) -> FactExtractor:
    load = extracting_model(checkpoint).load
    assert load
    return load(checkpoint, kb, new_relations)


def trained_relations(checkpoint: Path) -> dict[str, Label]:
    """By id. Each model that extracts lists them in its manifest, as `labels`."""
    manifest = read_manifest(checkpoint)[1]
    with reporting_damage(checkpoint):
        return {r["id"]: Label(r["name"], r.get("tail_type", "")) for r in manifest["labels"]}
