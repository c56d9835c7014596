"""`factlink kb`."""

import argparse
import dataclasses
import json
import logging

from factlink.writers import format_table
from factlink_core import files
from factlink_core.kb_build import build_kb, open_kb

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> None:
    {"build": _build, "info": _info, "search": _search}[args.action](args)


def _build(args: argparse.Namespace) -> None:
    kb = build_kb(args.sources, args.relations, args.output, overwrite=args.overwrite)
    logger.info("Built %s: %d entities, %d relations.", args.output, len(kb), len(kb.relations))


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
            print(json.dumps(dataclasses.asdict(entry), ensure_ascii=False))
    else:
        print(format_table([(e.id, e.name, e.description) for e in found]), end="")
