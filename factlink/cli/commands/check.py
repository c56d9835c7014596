"""`factlink check`."""

import argparse
from collections import Counter

from factlink.data.checking import check_folder
from factlink.exports.writers import printable
from factlink.inputs import resources
from factlink_core.errors import FactlinkError


def run(args: argparse.Namespace) -> None:
    checkpoint = resources.checkpoint_path(args.checkpoint)
    counts: Counter[tuple[str, str]] = Counter()
    for finding in check_folder(args.data, checkpoint):
        counts[finding.level, finding.kind] += 1
        if counts[finding.level, finding.kind] <= args.limit:
            print(f"{finding.level}: {printable(finding.message)}")
    for (level, kind), count in counts.items():
        if count > args.limit:
            print(f"{level}: {count - args.limit:,} more of {kind}. --limit shows more.")
    if errors := sum(count for (level, _), count in counts.items() if level == "error"):
        raise FactlinkError(f"{args.data}: errors: {errors:,}. Fix them before you train.")
