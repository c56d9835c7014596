"""`factlink download`."""

import argparse
import logging

from factlink.inputs import resources
from factlink_core.nn.bert import fetch_model_files
from factlink_core.training.checkpoint import read_manifest
from reader_jax.checkpoint import NO_ENCODER

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> None:
    encoder = read_manifest(resources.find_checkpoint(None))[1]["config"]["pretrained"]
    folder = fetch_model_files(encoder, NO_ENCODER)[0].parent
    logger.info("The default model needs no network now. Its encoder is in %s", folder)
