"""All experiments on one corpus, ending in `report.md` and its pictures."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.data.datasets import require_split
from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.readers import read_pairs
from capsnet_jax.experiments import plots, tables
from capsnet_jax.experiments.grid import Run, run_seeds, run_variants
from factlink_core.errors import FactlinkError
from factlink_core.io import files

_CASE_WORDS = 30


def run_experiments(
    config: CapsNetConfig, data: Path, workdir: Path, *, epochs: int, seeds: int
) -> str:
    """Trains what is not yet trained, and returns the report."""
    if (config.encoder, config.clustering) != ("lstm", "capsules"):
        raise FactlinkError("The experiments vary Att-CapNet on its LSTM. Give such a config.")
    plots.new_figure(1, 1)  # A missing extra should show before the training, not after it.
    test = read_pairs(require_split(data, "test"))
    runs = run_variants(dataclasses.replace(config, epochs=epochs), data, test, workdir)
    main, sections = runs[0], {f"Each model after {epochs} epochs": tables.scores_table(runs)}
    if seeds > 0:
        full = run_seeds(config, seeds, data, test, workdir)
        sections[f"{main.title} after {config.epochs} epochs"] = tables.seeds_table(full)
    plots.plot_curves(runs, workdir / "curves.png")
    sections["Precision and recall"] = "![Precision-recall curves](curves.png)"
    if len(several := tables.multi_label_rows(main.results)):
        title = f"{len(several)} sentences with several labels"
        sections[title] = tables.multi_label_table(runs, several)
    sections[f"{main.title} against the others"] = tables.significance_table(main, runs[1:])
    sections["Case study"] = _case_study(runs, test, workdir)

    text = "\n".join(f"## {title}\n\n{body}\n" for title, body in sections.items())
    with files.replacing_file(workdir / "report.md") as stream:
        stream.write(text)
    return text


def _case_study(runs: Sequence[Run], test: Sequence[Pair], workdir: Path) -> str:
    """The first short sentence with the most labels. No model's answer has a say in the choice."""
    is_short = [len(pair.text.split()) <= _CASE_WORDS for pair in test]
    row = int(np.argmax(runs[0].results.gold.sum(axis=1) * is_short))
    pair = test[row]
    plots.plot_routes(TrainedCapsNet.load(runs[0].workdir), pair, workdir / "routing.png")
    head, tail = (tables.code(pair.text[slice(*span)]) for span in (pair.head, pair.tail))
    return (
        f"{head} and {tail} in {tables.code(pair.text)}\n\n{tables.case_table(runs, row)}\n\n"
        "![What each word adds to each relation's capsule](routing.png)"
    )
