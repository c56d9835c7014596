"""`factlink eval` and `eval.py`."""

import argparse
import logging
from pathlib import Path
from typing import Any

import factlink
from capsnet_jax.data.datasets import require_split
from capsnet_jax.data.readers import read_pairs
from factlink.cli.arguments import model_options
from factlink.cli.reports import print_report
from factlink.data.corpora import data_path
from factlink.data.evaluation import evaluate
from factlink.inputs import resources
from factlink.inputs.models import model_of_checkpoint
from factlink_core.corpus.data_folder import find_part, require_part
from factlink_core.corpus.documents import read_corpus, require_known
from factlink_core.errors import FactlinkError
from factlink_core.nn import precision
from factlink_core.training.workdir import KB, recorded_data

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> None:
    checkpoint = resources.find_checkpoint(args.checkpoint)
    own_data = recorded_data(checkpoint)
    model = model_of_checkpoint(checkpoint)
    data = data_path(args.data or own_data, model.corpora)
    scores = _facts(args, checkpoint, data, own_data) if model.load else _marked_pairs(args, data)
    print_report(scores, as_json=args.json)


def _facts(
    args: argparse.Namespace, checkpoint: Path, data: Path, own_data: Path | None
) -> dict[str, Any]:
    """The KB and the training split are the run's own or else those beside the test split."""
    test = require_part(data, "test") if data.is_dir() else data
    gold = read_corpus(test)
    kb = test.parent if find_part(test.parent, "entities") else None
    if own_data and not (kb and args.data and data.is_dir()):
        kb = _own_kb(checkpoint, own_data) or kb
    options: dict[str, Any] = model_options(args) | {"kb": args.kb or kb}
    has_no_ids = own_data and not options["kb"]
    if has_no_ids:
        logger.info("The run has no entities, so only the scores by spans and mentions can count.")
    if args.new_entities is None:
        options["new_entities"] = bool(has_no_ids)
    extractor = factlink.load(**options)
    listed = extractor.kb.relations
    if not has_no_ids:
        known = {} if args.relations else listed and listed | extractor.trained_relations
        require_known(gold, extractor.kb, known)

    folder = own_data or (test.parent if data != resources.SAMPLE else None)
    train = args.train or (find_part(folder, "train") if folder and folder.is_dir() else None)
    if train:
        logger.info("Seen facts: those of %s", train)
    return evaluate(extractor, gold, read_corpus(train) if train else None, args.min_score)


def _own_kb(workdir: Path, data: Path) -> Path | None:
    """The one that the run has built, or else its data folder."""
    if (workdir / KB).is_dir():
        return workdir / KB
    return data if data.is_dir() and find_part(data, "entities") else None


def _marked_pairs(args: argparse.Namespace, data: Path) -> dict[str, Any]:
    for key in ("train", "min_score", *model_options(args).keys() - {"checkpoint", "precision"}):
        if (value := getattr(args, key)) is not None and value is not False:
            flag = "relation" if key == "relations" else key
            raise FactlinkError(
                f"--{flag} is for extraction, and this is Att-CapNet. Leave it out."
            )
    pairs = read_pairs(require_split(data, "test") if data.is_dir() else data)
    with precision.using(args.precision):
        return factlink.load_classifier(args.checkpoint).report(pairs)
