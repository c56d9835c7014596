"""Trains every model of the Att-CapNet paper, as published and tuned, and writes their tables.

    python benchmarks/capsnet.py DATA [--workdir=DIR] [--only=STUDY]... [--seeds=N]
        [--set KEY=VALUE]...

DATA holds the folders `semeval`, `nyt10` and `vectors`. Each study gets its first seed before any
gets more, and `results.md` in the workdir is rewritten whenever a study ends. A study that fails
does not stop the others. The command may be killed at any moment, and goes on where it was. Several
may share a workdir, each with its own `--only`.
"""

import argparse
import logging
import re
from pathlib import Path
from typing import Literal, NamedTuple

from factlink.cli.main import set_up_process
from factlink.inputs.resources import preset_path
from factlink_core.io import files

logger = logging.getLogger("factlink.benchmarks")

GLOVE, SKIPGRAM = "vectors={data}/vectors/glove.6B.50d.txt.gz", "vectors=skipgram"
SUMMARY = "summary.json"


class Study(NamedTuple):
    title: str
    preset: str
    corpus: str
    settings: list[str]
    seeds: int
    baselines: Literal["own", "same"]


STUDIES = {
    "semeval": Study("SemEval, tuned", "capsnet_semeval", "semeval", [GLOVE], 3, "same"),
    "semeval_paper": Study("SemEval, as published", "capsnet_paper", "semeval", [GLOVE], 3, "own"),
    # The preset's five epochs are too few steps on a tenth of the corpus.
    "nyt": Study("NYT-10, tuned", "capsnet_nyt", "nyt10", [SKIPGRAM, "epochs=10"], 1, "same"),
    "nyt_paper": Study("NYT-10, as published", "capsnet_paper_nyt", "nyt10", [], 1, "own"),
    "bert": Study("SemEval, over BERT", "capsnet_semeval_bert", "semeval", [], 1, "same"),
}
COLUMNS = {"own": "ours, as published", "same": "ours, tuned"}


def run_study(name: str, seeds: int, args: argparse.Namespace) -> None:
    from capsnet_jax.config import CapsNetConfig  # Here, since JAX must come after the set-up.
    from capsnet_jax.experiments.claims import check_claims
    from capsnet_jax.experiments.suite import REPORT, run_experiments
    from factlink_core.training.config import load_preset, with_settings

    study, workdir = STUDIES[name], args.workdir / name
    settings = [setting.format(data=args.data.resolve()) for setting in study.settings]
    config = with_settings(load_preset(preset_path(study.preset)), [*settings, *args.set])
    assert isinstance(config, CapsNetConfig)
    data = args.data / study.corpus
    trials = run_experiments(config, data, workdir, seeds=seeds, baselines=study.baselines)
    report = (workdir / REPORT).read_text("utf-8")
    summary = {"seeds": seeds, "claims": check_claims(trials), "report": report}
    files.write_json(workdir / SUMMARY, summary)


def write_results(workdir: Path) -> None:
    """The claims first, and then the report of each study that has ended."""
    from capsnet_jax.experiments.tables import table

    rows, reports = dict[str, dict[str, str]](), []
    for name, study in STUDIES.items():
        if not (workdir / name / SUMMARY).exists():
            continue
        summary = files.read_json(workdir / name / SUMMARY)
        for claim, (theirs, ours) in summary["claims"].items():
            row = {"claim": claim, "the paper": theirs} | dict.fromkeys(COLUMNS.values(), "")
            rows.setdefault(claim, row)[COLUMNS[study.baselines]] = ours
        report = re.sub(r"(?m)^## ", "### ", summary["report"])
        report = re.sub(r"(?m)^(!\[.*\]\()", rf"\1{name}/", report)
        reports.append(f"## {study.title}\n\nSeeds of each model: {summary['seeds']}.\n\n{report}")
    with files.replacing_file(workdir / "results.md") as stream:
        stream.write("\n".join([f"## The claims\n\n{table(list(rows.values()))}\n", *reports]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--workdir", type=Path, default=Path("runs/capsnet"))
    parser.add_argument("--only", action="append", choices=STUDIES)
    parser.add_argument("--seeds", type=int, help="default: 3 on SemEval, but 1 over BERT")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    set_up_process(batch_job=True)
    wanted = {name: args.seeds or STUDIES[name].seeds for name in args.only or STUDIES}
    first = [(n, 1) for n in wanted if not (args.workdir / n / SUMMARY).exists()]
    failed = []
    for name, seeds in dict.fromkeys([*first, *wanted.items()]):
        if name in failed:
            continue
        try:
            run_study(name, seeds, args)
            write_results(args.workdir)
        except Exception:  # Hours of other studies need not wait for this one.
            logger.exception("Study %s has failed.", name)
            failed.append(name)
    if failed:
        raise SystemExit(f"These studies have failed: {', '.join(failed)}.")
    print((args.workdir / "results.md").read_text("utf-8"), end="")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None
