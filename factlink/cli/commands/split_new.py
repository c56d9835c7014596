"""`factlink split_new`."""

import argparse
import logging

from bed_jax.experiments.new_split import write_new_split
from factlink.data.corpora import data_path
from factlink.inputs.models import MODELS

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> None:
    sizes = write_new_split(
        data_path(args.data, MODELS["bed"].corpora), args.output, args.entities, args.seed
    )
    logger.info(
        "Wrote %s: test_new has %d texts, and %d were taken out of train and dev.",
        args.output,
        sizes["test_new"],
        sizes["removed"],
    )
