"""`factlink split`."""

import argparse
import logging

from factlink.data.splitting import split_corpus
from factlink.inputs import resources
from factlink.inputs.relations import described_relations
from factlink_core.io import files
from factlink_core.kb.build import open_kb

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> None:
    files.require_vacant(args.output)
    kb = open_kb(resources.kb_path(args.kb))
    if args.relations:
        kb.relations = described_relations(args.relations, kb.relations)
    records = (record for path in args.paths for record in files.read_records(path))
    with files.replacing_folder(args.output) as folder:
        counts = split_corpus(records, kb, folder)
    logger.info("Texts in train: %d. In dev: %d.", counts["train"], counts["dev"])
    if counts["unreviewed"]:
        logger.info("Texts left out, since nothing in them is reviewed: %d.", counts["unreviewed"])
    if counts["repeated"]:
        logger.info("Texts left out, since a later line repeats them: %d.", counts["repeated"])
