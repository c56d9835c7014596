"""The models that the paper compares, each as a config."""

import dataclasses
from typing import Any, Literal, NamedTuple

from capsnet_jax.config import CapsNetConfig

Baselines = Literal["own", "same"]

MAIN, CNN, BERT = "Att-CapNet (RNN)", "Att-CapNet (CNN)", "Att-CapNet (BERT)"
MAX_CNN = "Max-pooling+CNN"
NO_ATTENTION, FIXED_MARGIN = "Att-CapNet, dynamic routing", "Att-CapNet, fixed margin"
BASELINES: dict[str, tuple[str, dict[str, Any]]] = {
    MAX_CNN: ("max_cnn", {"encoder": "cnn", "clustering": "max"}),
    "Max-pooling+RNN": ("max_rnn", {"clustering": "max"}),
    "Avg+RNN": ("avg_rnn", {"clustering": "average"}),
    "Att+RNN": ("att_rnn", {"clustering": "attention"}),
}
"""Each one's title, its folder, and what makes it that model."""
_OWN_PAPERS: dict[str, dict[str, Any]] = {
    # Zeng et al. (2014), without their lexical features.
    "max_cnn": {"width": 200, "hidden": 100},
    # Zhang and Wang (2015).
    "max_rnn": {"encoder": "rnn", "width": 800},
    # It has no paper of its own, so it gets the LSTM of Att-CapNet's Table 2.
    "avg_rnn": {"width": 256, "candidate_peephole": True},
    # Zhou et al. (2016).
    "att_rnn": {"width": 100, "candidate_peephole": True, "l2": 1e-5}
    | {"embedding_dropout": 0.3, "feature_dropout": 0.3, "dropout": 0.5},
}
_TABLE_2: dict[bool, dict[str, Any]] = {True: {"dropout": 0.7}, False: {"l2": 1e-4}}
"""By `single_label`: SemEval's column, and NYT-10's."""
_SHARED = "seed", "epochs", "precision", "save_seconds", "vectors", "word_width", "single_label"
"""All that a baseline of its own paper takes from the config that it is compared with."""
_PATIENCE = 10


class Model(NamedTuple):
    title: str
    folder: str
    config: CapsNetConfig


def compared_models(config: CapsNetConfig, baselines: Baselines) -> list[Model]:
    """The config itself first. Over BERT, there is nothing to compare it with."""
    if config.encoder == "bert":
        return [Model(BERT, "capsnet", config)]
    models = [
        Model(MAIN, "capsnet", config),
        Model(CNN, "capsnet_cnn", dataclasses.replace(config, encoder="cnn")),
        Model(NO_ATTENTION, "dynamic_routing", _without_attention(config)),
        Model(FIXED_MARGIN, "fixed_margin", dataclasses.replace(config, margin="fixed")),
    ]
    for title, (folder, changes) in BASELINES.items():
        changes = changes | {"output": "softmax" if config.single_label else "sigmoid"}
        if baselines == "own":
            baseline = _of_own_paper(config, changes | _OWN_PAPERS[folder])
        else:
            baseline = _pooling(config, changes)
        models.append(Model(title, f"{folder}_{baselines}", baseline))
    if not config.single_label:  # It shows how much of a lead is owed to the softmax.
        title, folder, last = models[-1]
        softmax = dataclasses.replace(last, output="softmax")
        models.append(Model(f"{title}, softmax", f"{folder}_softmax", softmax))
    return models


def _without_attention(config: CapsNetConfig) -> CapsNetConfig:
    """A learnt query starts at alpha = 1/2. With alpha = 1, half the W gives the same start."""
    scale = config.capsule_init / (2 if config.query == "learnt" else 1)
    return dataclasses.replace(config, routing="dynamic", capsule_init=scale)


def _of_own_paper(config: CapsNetConfig, changes: dict[str, Any]) -> CapsNetConfig:
    """It reads whole sentences, and trains as Att-CapNet's paper does: by Adam, to convergence."""
    return CapsNetConfig(
        **{key: getattr(config, key) for key in _SHARED},
        **changes,
        **(_TABLE_2[config.single_label] if changes["clustering"] == "average" else {}),
        patience=config.patience or _PATIENCE,
        warmup=0.0,
        final_rate=1.0,
        window=512,
        context=512,
    )


def _pooling(config: CapsNetConfig, changes: dict[str, Any]) -> CapsNetConfig:
    """Dropout comes after the pooling: before it, a maximum would change between train and test."""
    dropout = max(config.dropout, config.feature_dropout)
    return dataclasses.replace(config, dropout=dropout, feature_dropout=0.0, **changes)
