"""`factlink check`."""

import argparse
from collections import defaultdict

from factlink.data.checking import check_folder
from factlink.exports.writers import printable
from factlink.inputs import resources
from factlink_core.errors import FactlinkError

_LEVELS = "info", "advice", "error"
"""The worst come last, where a terminal shows them."""


def run(args: argparse.Namespace) -> None:
    checkpoint = resources.checkpoint_path(args.checkpoint) if args.checkpoint else None
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for finding in check_folder(args.data, checkpoint):
        groups[finding.level, finding.kind].append(finding.message)
    for level, kind in sorted(groups, key=lambda key: _LEVELS.index(key[0])):
        messages = groups[level, kind]
        if level != "info":
            print(f"\n{kind.capitalize()} ({len(messages):,})")
        for message in messages if level == "info" else messages[: args.limit]:
            print(f"{level}: {printable(message)}")
        if level != "info" and len(messages) > args.limit:
            print(f"{level}: {len(messages) - args.limit:,} more of {kind}. --limit shows more.")
    if errors := sum(len(own) for (level, _), own in groups.items() if level == "error"):
        raise FactlinkError(f"{args.data}: errors: {errors:,}. Fix them before you train.")
