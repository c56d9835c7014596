"""`factlink kb`."""

import argparse
import bisect
import itertools
import json
import logging
import textwrap
from collections.abc import Sequence

from factlink.exports.writers import format_table, printable
from factlink_core.io import files
from factlink_core.kb.build import build_kb, open_kb
from factlink_core.kb.entries import Entry
from factlink_core.kb.type_rules import warn_of_unknown_types
from factlink_core.kb.update import add_entities, remove_entities
from factlink_core.text.passages import name_key

logger = logging.getLogger(__name__)

_TYPES = 60
"""How many types `info` lists."""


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
    info = kb.info()
    logger.info("Built %s: %d entities, %d relations.", args.output, len(kb), len(kb.relations))
    having = (info[f"entities_with_{part}"] for part in ("aliases", "description", "types"))
    logger.info("Of the entities, %d have aliases, %d a description and %d types.", *having)
    if types := list(kb.types()):
        logger.info("Types: %s. `factlink kb info` counts them.", _some(types, 160))
    warn_of_unknown_types(kb.relations.values(), kb)


def _add(args: argparse.Namespace) -> None:
    new, replaced = add_entities(args.kb, args.sources, args.min_prior)
    logger.info("%s: %d entities added, and %d replaced.", args.kb, new, replaced)


def _remove(args: argparse.Namespace) -> None:
    remove_entities(args.kb, args.ids)
    logger.info("%s: %d entities removed.", args.kb, len(set(args.ids)))


def _info(args: argparse.Namespace) -> None:
    kb = open_kb(args.kb)
    info, types = kb.info(), kb.types()
    if args.json:
        print(json.dumps(info | {"types": types}))
        return
    print(format_table([(key.replace("_", " "), str(n)) for key, n in info.items()]), end="")
    if types:
        rows = [(type_, str(count)) for type_, count in itertools.islice(types.items(), _TYPES)]
        print("\n" + format_table([("type", "entities"), *rows]), end="")
    if len(types) > _TYPES:
        print(f"and {len(types) - _TYPES:,} rarer types, which --json lists")


def _search(args: argparse.Namespace) -> None:
    found = open_kb(args.kb).search(files.require_unicode(args.text, "TEXT"), args.limit)
    matches = [_match(entry, name_key(args.text)) for entry in found]
    if not found:
        logger.info("No entity has such a name.")
    elif args.json:
        for entry, match in zip(found, matches, strict=True):
            print(json.dumps(entry.to_dict() | {"match": match}, ensure_ascii=False))
    else:
        columns = {"id": [e.id for e in found], "name": [e.name for e in found], "match": matches}
        if any(entry.types for entry in found):
            columns["types"] = [_some(entry.types, 48) for entry in found]
        columns["description"] = [
            textwrap.shorten(e.description, 100, placeholder="...") for e in found
        ]
        print(format_table([list(columns), *zip(*columns.values(), strict=True)]), end="")


def _match(entry: Entry, key: str) -> str:
    if name_key(entry.name) == key:
        return "name"
    return "alias" if key in map(name_key, entry.aliases) else "inexact"


def _some(types: Sequence[str], width: int) -> str:
    """The first, and as many more as fit."""
    most = max(1, bisect.bisect([*itertools.accumulate(len(own) + 3 for own in types)], width))
    more = f" | and {len(types) - most:,} more" if len(types) > most else ""
    return printable(" | ".join(types[:most])) + more
