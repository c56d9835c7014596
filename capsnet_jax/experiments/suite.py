"""All experiments with one config on one corpus, ending in `report.md` and its pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.data.datasets import find_split, require_split
from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.readers import read_pairs
from capsnet_jax.experiments import plots, tables
from capsnet_jax.experiments.grid import Grid, Trial
from capsnet_jax.experiments.models import Baselines, compared_models
from factlink_core.errors import FactlinkError
from factlink_core.io import files

REPORT = "report.md"
_CASE_WORDS = 30


def run_experiments(
    config: CapsNetConfig, data: Path, workdir: Path, *, seeds: int, baselines: Baselines
) -> list[Trial]:
    """Trains what is not yet trained, and writes the report. The config's own trial is first."""
    is_whole = (config.clustering, config.routing) == ("capsules", "attention")
    if not is_whole or config.encoder not in ("lstm", "bert") or config.train_on_dev:
        raise FactlinkError(
            "The experiments vary Att-CapNet themselves. Give a config with capsules and "
            "attention, over an LSTM or BERT, and without train_on_dev."
        )
    plots.new_figure(1, 1)  # A missing extra should show before the training, not after it.
    grid = Grid(data, read_pairs(require_split(data, "test")), workdir, seeds)
    first, *models = compared_models(config, baselines)
    main = grid.train(first)
    # Only a dev split that was taken from train is given back to it.
    last = [] if find_split(data, "dev") else [grid.train_on_dev(main)]
    others = list(map(grid.train, models))
    compared, trials = [main, *others], [main, *last, *others]

    sections = {"Scores": tables.scores_table(trials)}
    sections["Attention on dev"] = tables.attention_table(compared)
    if others:
        plots.plot_curves(compared, workdir / "curves.png")
        sections["Precision and recall"] = "![Precision-recall curves](curves.png)"
        if len(several := tables.multi_label_rows(main.runs[0].results)):
            title = f"{len(several)} sentences with several labels"
            sections[title] = tables.multi_label_table(compared, several)
        counted = "the seeds and" if seeds > 1 else "one seed, so only"
        sections[f"{first.title} against the others"] = (
            f"{tables.significance_table(main, others)}\n\n"
            f"The t-test is over {counted} folds of the test split."
        )
        sections["Case study"] = _case_study(compared, grid.test, workdir)
    with files.replacing_file(workdir / REPORT) as stream:
        stream.write("\n".join(f"## {title}\n\n{body}\n" for title, body in sections.items()))
    return trials


def _case_study(trials: Sequence[Trial], test: Sequence[Pair], workdir: Path) -> str:
    """The first short sentence with the most labels. No model's answer has a say in the choice."""
    run, is_short = trials[0].runs[0], [len(pair.text.split()) <= _CASE_WORDS for pair in test]
    row = int(np.argmax(run.results.gold.sum(axis=1) * is_short))
    pair = test[row]
    plots.plot_routes(TrainedCapsNet.load(run.workdir), pair, workdir / "routing.png")
    head, tail = (tables.code(pair.text[slice(*span)]) for span in (pair.head, pair.tail))
    return (
        f"{head} and {tail} in {tables.code(pair.text)}\n\n{tables.case_table(trials, row)}\n\n"
        "![What each word adds to each relation's capsule](routing.png)"
    )
