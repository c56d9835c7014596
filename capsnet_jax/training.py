"""A training run of Att-CapNet or a baseline, from a data folder to a workdir."""

from pathlib import Path

from capsnet_jax.config import SKIPGRAM, CapsNetConfig
from capsnet_jax.data.datasets import find_split, read_splits, require_split
from capsnet_jax.task import CapsNetTask
from factlink_core.nn.bert import fetch_model_file
from factlink_core.training.trainer import train
from factlink_core.training.workdir import claim


def train_capsnet(config: CapsNetConfig, data: Path, workdir: Path) -> None:
    inputs = {"train": require_split(data, "train")}
    if dev := find_split(data, "dev"):
        inputs["dev"] = dev
    if config.vectors not in ("", SKIPGRAM):
        inputs["vectors"] = Path(config.vectors)
    if config.encoder == "bert":
        inputs["tokenizer"] = fetch_model_file(config.pretrained, "tokenizer.json")
    with claim(workdir, config, data, inputs):
        train(lambda: CapsNetTask(config, read_splits(data)), config, workdir)
