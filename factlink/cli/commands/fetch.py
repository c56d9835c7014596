"""`factlink kb fetch wikidata`."""

import argparse
import itertools
import logging
from collections.abc import Container
from pathlib import Path
from typing import Any

from tqdm import tqdm

from factlink.cli import progress
from factlink.exports.writers import printable
from factlink.inputs import documents as inputs
from factlink.wikidata import entities
from factlink.wikidata.answers import Answers, open_answers
from factlink.wikidata.names import find_names
from factlink_core.errors import FactlinkError
from factlink_core.io import files, scratch
from factlink_core.kb.build import build_kb
from factlink_core.kb.store import KnowledgeBase, is_built
from factlink_core.kb.update import add_entities

logger = logging.getLogger(__name__)

_SHOWN = 5


def run(args: argparse.Namespace) -> None:
    if not args.dry_run:
        _entities_in(args.output)  # A folder that will not do is refused before anything goes out.
    paths = inputs.list_files(args.paths, [])
    with progress.progress_bar(paths) as bar:
        documents = inputs.read_documents(paths, [], args.paths, bar.update)
        names = find_names(documents, args.checkpoint, bar.tick)
    if not names:
        raise FactlinkError(
            "The model marks no name in the texts, so nothing was sent. Check the texts, and any "
            "--checkpoint: BED's models mark none."
        )
    if args.dry_run:
        print(*map(printable, names), sep="\n")
        logger.info("Nothing was sent. These %d names would go to %s.", len(names), args.endpoint)
        return
    logger.info(
        "Looking up %d names at %s. Nothing else of the texts is sent; --dry_run lists the names.",
        *(len(names), args.endpoint),
    )
    with open_answers(args.endpoint, args.contact) as answers:
        found = _find(answers, names, args.limit)
        there = _entities_in(args.output)
        new = list(entities.records(answers, (id_ for id_ in found if id_ not in there)))
        logger.info("Requests: %d. The answers are kept in %s.", answers.api.requests, answers.path)
        _store(new, args.output)
    logger.info(
        "%s: %d entities added, and %d were there.", args.output, len(new), len(found) - len(new)
    )


def _entities_in(output: Path) -> Container[str]:
    if is_built(output):
        return KnowledgeBase(output)
    files.require_vacant(output)
    return ()


def _find(answers: Answers, names: list[str], most: int) -> list[str]:
    """The ids of the names' entities, each once."""
    bar = tqdm(names, unit=" names", leave=False, disable=None)
    candidates = {name: answers.candidates(name, most) for name in bar}
    answers.fetch(itertools.chain(*candidates.values()), "entities")
    found = {name: entities.named(answers, name, candidates[name], most) for name in names}
    if not any(found.values()):
        raise FactlinkError(
            f"{answers.api.endpoint}: it has an entity for none of the {len(names)} names. See "
            "them with --dry_run, or build a knowledge base of your own with `factlink kb build`."
        )
    if unknown := [name for name in names if not found[name]]:
        some = printable("; ".join(unknown[:_SHOWN]))
        logger.info("%d of the names have no entity there, such as: %s", len(unknown), some)
    return list(dict.fromkeys(itertools.chain(*found.values())))


def _store(new: list[dict[str, Any]], output: Path) -> None:
    with scratch.temporary_folder() as folder:
        files.write_records(source := folder / "wikidata.jsonl", new)
        if not is_built(output):
            build_kb([source], None, output)
        elif new:
            add_entities(output, [source])
