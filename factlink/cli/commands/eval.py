"""`factlink eval` and `eval.py`."""

import argparse
import logging
from pathlib import Path
from typing import Any

import factlink
from bed_jax.evaluation import evaluate
from bed_jax.training import KB
from capsnet_jax.data.datasets import require_split
from capsnet_jax.data.readers import read_pairs
from capsnet_jax.evaluation import report
from factlink.cli.arguments import model_options
from factlink.cli.reports import print_report
from factlink.data.corpora import data_path
from factlink.inputs import resources
from factlink_core.corpus.data_folder import find_part, require_part
from factlink_core.corpus.documents import read_corpus, require_known
from factlink_core.errors import FactlinkError
from factlink_core.training.checkpoint import read_manifest
from factlink_core.training.workdir import recorded_data

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> None:
    checkpoint = resources.find_checkpoint(args.checkpoint)
    own_data = recorded_data(checkpoint)
    if read_manifest(checkpoint)[1].get("model") == "capsnet":
        scores = _capsnet(args, own_data)
    else:
        scores = _bed(args, checkpoint, own_data)
    print_report(scores, as_json=args.json)


def _bed(args: argparse.Namespace, checkpoint: Path, own_data: Path | None) -> dict[str, Any]:
    """The KB and the training split are the run's own or else those beside the test split."""
    data = data_path(args.data or own_data, "bed")
    test = require_part(data, "test") if data.is_dir() else data
    gold = read_corpus(test)
    kb = test.parent if find_part(test.parent, "entities") else None
    if own_data and not (kb and args.data and data.is_dir()):
        kb = checkpoint / KB
    options = model_options(args)
    options["kb"] = args.kb or kb
    extractor = factlink.load(**options)
    predictor = extractor.predictor
    relations = predictor.kb.relations and predictor.kb.relations | predictor.trained.relations
    require_known(gold, predictor.kb, relations)

    folder = own_data or (test.parent if data != resources.SAMPLE else None)
    train = args.train or (find_part(folder, "train") if folder and folder.is_dir() else None)
    if train:
        logger.info("Seen facts: those of %s", train)
    min_score = extractor.threshold if args.min_score is None else args.min_score
    seen = read_corpus(train) if train else None
    return evaluate(predictor, gold, seen, min_score, new_entities=args.new_entities)


def _capsnet(args: argparse.Namespace, own_data: Path | None) -> dict[str, Any]:
    for flag in ("kb", "train", "min_score", "new_entities", "new_relations", "verifier"):
        if (value := getattr(args, flag)) is not None and value is not False:
            raise FactlinkError(f"--{flag} is for BED, and this is Att-CapNet. Leave it out.")
    data = data_path(args.data or own_data, "capsnet")
    pairs = read_pairs(require_split(data, "test") if data.is_dir() else data)
    predictor = factlink.load_classifier(args.checkpoint).predictor
    return report(predictor.results(pairs)) | {"threshold": predictor.trained.threshold}
