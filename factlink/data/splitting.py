"""Labelled texts, such as the page's reviews, dealt into a data folder."""

import itertools
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from factlink_core.corpus.documents import parse_documents, unknown_ids
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import name_key
from reader_jax.training.lessons import STATUSES, objects

_DEAL = "train", "dev", *3 * ["train"]
"""Where the texts go in turn, those with a fact apart from those with none."""

Line = dict[str, Any]


def split_corpus(
    records: Iterable[tuple[str, Line]], kb: KnowledgeBase, folder: Path
) -> Counter[str]:
    """Counts the texts in `train` and `dev`, and those left out as `unreviewed` or `repeated`."""
    counts, lines = Counter[str](), dict[str, Line]()
    for place, line in records:
        if line.get("reviewed") is False:
            counts["unreviewed"] += 1
            continue
        _require_sound(place, line, kb)
        counts["repeated"] += (key := name_key(line["text"])) in lines
        lines[key] = line
    if sum(bool(line["triples"]) for line in lines.values()) < 2:
        raise FactlinkError(
            "Fewer than 2 texts have an accepted fact, and training needs one to learn from and "
            "one to be scored on. Review more texts."
        )
    turns = {has_fact: itertools.cycle(_DEAL) for has_fact in (False, True)}
    splits: dict[str, list[Line]] = {split: [] for split in _DEAL}
    for line in lines.values():
        splits[next(turns[bool(line["triples"])])].append(line)
    for split, own in splits.items():
        files.write_records(folder / f"{split}.jsonl", own)
        counts[split] = len(own)
    files.write_records(folder / "entities.jsonl", (entry.to_dict() for entry in kb))
    if kb.relations:
        files.write_records(
            folder / "relations.jsonl", (r.to_dict() for r in kb.relations.values())
        )
    return counts


def _require_sound(place: str, line: Line, kb: KnowledgeBase) -> None:
    for status in STATUSES:
        own = line if status == "triples" else line | {"triples": line.get(status) or []}
        [document] = parse_documents([(place, own)], labelled=True)
        for message in unknown_ids(document, kb, kb.relations):
            fault = message.rpartition(" Add it")[0]
            raise FactlinkError(f"{fault} Give the --kb, and any --relation, that the server had.")
    is_scored = (triple.get("score") is not None for triple in objects(line, "triples", place))
    if not line.get("reviewed") and any(is_scored):
        raise FactlinkError(
            f"{place}: these facts have scores, so they are a model's output and not labels. Give "
            'the file of "Download the review", or add "reviewed": true to each checked line.'
        )
