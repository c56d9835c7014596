"""`factlink relations`. It reads the checkpoint's manifest alone, so it needs no encoder."""

import argparse
import json
import logging

from factlink.exports.writers import format_table
from factlink.inputs import models, resources
from factlink_core.kb.build import open_kb
from factlink_core.kb.type_rules import warn_of_unknown_types

logger = logging.getLogger(__name__)

_ENDS = "head_types", "tail_types"


def run(args: argparse.Namespace) -> None:
    checkpoint = resources.checkpoint_path(args.checkpoint)
    model, trained = models.extracting_model(checkpoint), models.trained_relations(checkpoint)
    listed = {}
    if args.kb:
        kb = open_kb(resources.kb_path(args.kb))
        listed = kb.relations
        warn_of_unknown_types(listed.values(), kb)
    rows = [
        {
            "id": id_,
            "name": relation.name,
            "tail_type": (id_ in trained and trained[id_].tail_type) or model.tails,
            "trained": id_ in trained,
        }
        for id_, relation in (listed or trained).items()
    ]
    ends = [end for end in _ENDS if any(getattr(r, end) for r in listed.values())]
    for row, relation in zip(rows, listed.values(), strict=False):
        row |= {end: getattr(relation, end) for end in ends}
    if args.json:
        print("\n".join(json.dumps(row, ensure_ascii=False) for row in rows))
    else:
        header = ["id", "name", "tail", "trained", *(end.replace("_", " ") for end in ends)]
        print(format_table([header, *([*map(_cell, row.values())] for row in rows)]), end="")
    if untrained := sum(not row["trained"] for row in rows):
        logger.info("The %d untrained ones come out only with --new_relations.", untrained)


def _cell(value: object) -> str:
    if isinstance(value, tuple):
        return " | ".join(value) or "any"
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
