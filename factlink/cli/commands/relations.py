"""`factlink relations`. It reads the checkpoint's manifest alone, so it needs no encoder."""

import argparse
import json
import logging

from factlink.exports.writers import format_table
from factlink.inputs import models, resources
from factlink_core.kb.build import open_kb

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> None:
    checkpoint = resources.checkpoint_path(args.checkpoint)
    model, trained = models.extracting_model(checkpoint), models.trained_relations(checkpoint)
    listed = open_kb(resources.kb_path(args.kb)).relations if args.kb else {}
    rows = [
        {
            "id": id_,
            "name": relation.name,
            "tail_type": (id_ in trained and trained[id_].tail_type) or model.tails,
            "trained": id_ in trained,
        }
        for id_, relation in (listed or trained).items()
    ]
    if args.json:
        print("\n".join(json.dumps(row, ensure_ascii=False) for row in rows))
    else:
        cells = [[*map(str, list(r.values())[:-1]), "yes" if r["trained"] else "no"] for r in rows]
        print(format_table([["id", "name", "tail", "trained"], *cells]), end="")
    if untrained := sum(not row["trained"] for row in rows):
        logger.info("The %d untrained ones come out only with --new_relations.", untrained)
