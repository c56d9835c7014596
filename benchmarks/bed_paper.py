"""Trains and scores the rows of BED's tables, and writes them to WORKDIR/tables.md.

    python benchmarks/bed_paper.py DATA [--workdir=DIR] [--only=ROW,...] [--epochs=N] [--time]

DATA holds the folders `wikidata`, `docred` and `vectors`. Run again, it skips the finished rows
and resumes the others. Commands with different rows may share a workdir. The rows are timed last,
which wants a quiet machine: with `--time` it only times the finished rows again. It needs the
extra `skipgram`.
"""

import argparse
import functools
import gc
import itertools
import logging
import sys
from pathlib import Path

from factlink.cli.main import set_up_process

logger = logging.getLogger("factlink.benchmarks")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--workdir", type=Path, default=Path("runs/bed_paper"))
    parser.add_argument("--only", type=lambda text: text.split(","))
    parser.add_argument("--epochs", type=int, help="in place of each run's own")
    parser.add_argument("--time", action="store_true")
    args = parser.parse_args()
    set_up_process(batch_job=not args.time)
    import jax  # Here, since JAX must come after the set-up.
    from bed_rows import ROWS, Corpus, score_row, time_row
    from bed_tables import write_tables

    names = args.only or list(ROWS)
    if unknown := set(names).difference(ROWS):
        parser.error(f"there is no row {min(unknown)}. The rows are {', '.join(ROWS)}")
    (args.workdir / "rows").mkdir(parents=True, exist_ok=True)
    corpus = functools.cache(lambda name: Corpus(args.data / name, args.workdir, args.epochs))
    steps = [functools.partial(time_row, again=True)] if args.time else [score_row, time_row]
    failed = []
    for step, name in itertools.product(steps, names):
        try:
            step(name, corpus("docred" if name.startswith("docred") else "wikidata"))
            write_tables(args.workdir / "rows", args.workdir / "tables.md")
        except Exception:  # Hours of other rows need not wait for this one.
            logger.exception("Row %s has failed.", name)
            failed.append(name)
        jax.clear_caches()
        gc.collect()
    logger.info("The tables are in %s.", args.workdir / "tables.md")
    sys.exit(f"These rows have failed: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
