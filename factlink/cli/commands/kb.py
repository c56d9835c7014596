"""`factlink kb`."""

import argparse
import json
import logging

from factlink.exports.writers import format_table
from factlink_core.io import files
from factlink_core.kb.build import build_kb, open_kb
from factlink_core.kb.update import add_entities, remove_entities

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> None:
    actions = {"build": _build, "add": _add, "remove": _remove, "info": _info, "search": _search}
    actions[args.action](args)


def _build(args: argparse.Namespace) -> None:
    kb = build_kb(
        args.sources,
        args.relations,
        args.output,
        overwrite=args.overwrite,
        min_prior=args.min_prior,
    )
    logger.info("Built %s: %d entities, %d relations.", args.output, len(kb), len(kb.relations))


def _add(args: argparse.Namespace) -> None:
    new, replaced = add_entities(args.kb, args.sources, args.min_prior)
    logger.info("%s: %d entities added, and %d replaced.", args.kb, new, replaced)


def _remove(args: argparse.Namespace) -> None:
    remove_entities(args.kb, args.ids)
    logger.info("%s: %d entities removed.", args.kb, len(set(args.ids)))


def _info(args: argparse.Namespace) -> None:
    info = open_kb(args.kb).info()
    rows = [(name.replace("_", " "), str(count)) for name, count in info.items()]
    print(json.dumps(info) if args.json else format_table(rows).rstrip())


def _search(args: argparse.Namespace) -> None:
    found = open_kb(args.kb).search(files.require_unicode(args.text, "TEXT"), args.limit)
    if not found:
        logger.info("No entity has such a name.")
    elif args.json:
        for entry in found:
            print(json.dumps(entry.to_dict(), ensure_ascii=False))
    else:
        print(format_table([(e.id, e.name, e.description) for e in found]), end="")
