"""The precision-recall curves, and the picture of which words route to which relation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from capsnet_jax.batches import pad, pair_words
from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.data.pairs import Pair
from capsnet_jax.experiments.grid import Trial
from factlink_core.extras import import_extra
from factlink_core.io import files

_RELATIONS_SHOWN = 5


def new_figure(width: float, height: float) -> Any:
    figures = import_extra("matplotlib.figure", "experiments", "Plotting")
    return figures.Figure(figsize=(width, height), layout="constrained")


def plot_curves(trials: Sequence[Trial], path: Path) -> None:
    """Of each model's first seed."""
    figure = new_figure(10, 4.2)
    by_sentence, by_pair = figure.subplots(1, 2, sharey=True)
    for model, (run, *_) in trials:
        for axes, results in ((by_sentence, run.results), (by_pair, run.results.by_entity_pair())):
            precision, recall, _ = results.curve()
            style = "-" if "CapNet" in model.title else "--"
            axes.plot(recall, precision, style, linewidth=1.1, label=model.title)
    for axes, title in ((by_sentence, "sentences"), (by_pair, "entity pairs")):
        axes.set(title=title, xlabel="recall", xlim=(0, 1), ylim=(0, 1.02))
        axes.grid(alpha=0.3)
    by_sentence.set_ylabel("precision")
    by_sentence.legend(loc="lower left", fontsize=8)
    _save(figure, path)


def plot_routes(trained: TrainedCapsNet, pair: Pair, path: Path) -> None:
    """For the longest capsules, what each word adds to them."""
    words, distances = pair_words(pair, trained.config)
    output: Any = trained.model.apply({"params": trained.params}, pad([trained.reader(pair)], 1))
    lengths = np.asarray(output.scores[0])
    shown = np.argsort(-lengths)[:_RELATIONS_SHOWN]
    routes = np.asarray(output.routes[0])[shown, : len(words)]
    figure = new_figure(4.5 + 0.22 * len(words), 3.2)
    axes, limit = figure.subplots(), np.abs(routes).max()
    image = axes.imshow(routes, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
    labels = [f"[{w}]" if 0 in d else w for w, d in zip(words, distances, strict=True)]
    axes.set_xticks(range(len(words)), labels, rotation=90, parse_math=False)
    names = [f"{trained.relations[j]}  {lengths[j]:.2f}" for j in shown]
    axes.set_yticks(range(len(shown)), names, parse_math=False)
    figure.colorbar(image, label="adds to the capsule")
    _save(figure, path)


def _save(figure: Any, path: Path) -> None:
    with files.replacing_path(path) as scratch:
        figure.savefig(scratch, format="png", dpi=100)
