"""Checks the markup of `corpus/`, and converts it to the corpus format. See `corpus/README.md`."""

import argparse
import csv
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from factlink_core.errors import FactlinkError
from factlink_core.io import files

CORPUS = Path(__file__).resolve().parents[1] / "corpus"
KINDS = {
    **{"p": "person", "o": "organization", "l": "place", "w": "name", "x": "name"},
    **{"t": "term", "d": "date", "n": "quantity"},
}

_MARK = re.compile(r"\[([^\[\]|{}]+)\|(~?)([polwxtdn]\d+)\]| ?\{([^{}]*)\}")
_FACT = re.compile(r"(!?)(\w\d+) (\w+) (\w\d+)")
_PRONOUN = re.compile(r"\b(?:he|she|his|her|him)\b", re.IGNORECASE)
_SENTENCE = re.compile(r"(?<=[a-z\d)]{2}[.?!])[\"\u201d]? (?=[\"\u201c]?[A-Z])")


class Relation(NamedTuple):
    id: str
    heads: str
    tails: str
    implies: list[str]


def read_relations() -> dict[str, Relation]:
    """By label."""
    with (CORPUS / "relations.tsv").open(encoding="utf-8") as stream:
        return {
            row["label"]: Relation(row["id"], row["heads"], row["tails"], row["implies"].split())
            for row in csv.DictReader(stream, delimiter="\t", restval="")
        }


def read_wordings() -> dict[str, list[dict[str, Any]]]:
    """By the relation's id, as `relations.jsonl` lists them."""
    relations, wordings = read_relations(), defaultdict[str, list[dict[str, Any]]](list)
    with (CORPUS / "wordings.tsv").open(encoding="utf-8") as stream:
        for row in csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE):
            label = row.pop("label")
            own = wordings[relations[label.removeprefix("-")].id]
            own.append(row | {"inverse": label.startswith("-")})
    return wordings


def paragraphs(paths: Sequence[Path]) -> Iterator[tuple[str, str]]:
    """Each with its `file:line`."""
    for path in paths:
        line = 1
        for block in path.read_text("utf-8").split("\n\n"):
            if block.strip():
                yield f"{path.name}:{line}", block.strip()
            line += block.count("\n") + 2


def parse(marked: str, place: str, relations: dict[str, Relation]) -> dict[str, Any]:
    """A paragraph as a line of a corpus. What `!` marks is under `denied`."""
    text, position, since = "", 0, 0
    mentions: list[dict[str, Any]] = []
    facts: dict[str, list[dict[str, Any]]] = {"": [], "!": []}
    for match in _MARK.finditer(marked):
        text += _plain(marked[position : match.start()], place)
        position, (words, reference, id_, listed) = match.end(), match.groups()
        if listed is None:
            is_pronoun = _PRONOUN.fullmatch(words)
            if words != words.strip() or (is_pronoun and not reference):
                raise FactlinkError(f"{place}: {match[0]} has outer spaces, or lacks its ~.")
            kind = "reference" if reference else KINDS[id_[0]]
            span = [len(text), len(text) + len(words)]
            mentions.append({"entity": id_, "span": span, "type": kind})
            text += words
            continue
        start = max([since, *(m.end() for m in _SENTENCE.finditer(text))])
        for fact in filter(None, map(str.strip, listed.split(";"))):
            for sign, triple in _triples(fact, mentions, start, relations, place):
                facts[sign] += [triple] * (triple not in facts[sign])
        since = len(text)
    text += _plain(marked[position:], place)
    line = {"id": place, "text": text, "mentions": mentions, "triples": facts[""]}
    return line | {"denied": facts["!"], "complete": True}


def _plain(text: str, place: str) -> str:
    if stray := re.search(r"[{}]|\|~?\w+ ?\w*\]", text):
        near = text[max(0, stray.start() - 30) : stray.end() + 10]
        raise FactlinkError(f"{place}: broken markup near {near!r}.")
    if pronoun := _PRONOUN.search(text):
        raise FactlinkError(f'{place}: "{text[pronoun.start() :][:30]}" has an unmarked pronoun.')
    return text


def _triples(
    fact: str,
    mentions: list[dict[str, Any]],
    start: int,
    relations: dict[str, Relation],
    place: str,
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The fact and what it implies, between all mentions of its ends in the sentence at `start`."""
    if not (match := _FACT.fullmatch(fact)) or match[3] not in relations:
        raise FactlinkError(f'{place}: "{fact}" is not HEAD LABEL TAIL with a known label.')
    sign, head, label, tail = match.groups()
    relation, spans = relations[label], defaultdict(list)
    if head == tail or head[0] not in relation.heads or tail[0] not in relation.tails:
        raise FactlinkError(
            f'{place}: "{fact}" needs a head of {relation.heads} and a tail of {relation.tails}.'
        )
    for mention in mentions:
        spans[mention["entity"]].append(mention["span"])
    for end in head, tail:
        if not spans[end]:
            raise FactlinkError(f'{place}: "{fact}" comes before any mention of {end}.')
        spans[end] = [span for span in spans[end] if span[0] >= start] or spans[end][-1:]
    for implied in label, *relation.implies:
        first, second = (tail, head) if implied.startswith("-") else (head, tail)
        triple = {"head": first, "relation": relations[implied.lstrip("-")].id, "tail": second}
        for head_span in spans[first]:
            for tail_span in spans[second]:
                yield sign, triple | {"head_span": head_span, "tail_span": tail_span}


def read(paths: Sequence[Path] = ()) -> list[dict[str, Any]]:
    """All paragraphs of these files, or of the whole corpus. The error lists every fault."""
    relations, faults, lines = read_relations(), [], dict[str, dict[str, Any]]()
    for place, marked in paragraphs(paths or sorted(CORPUS.glob("*.txt"))):
        try:
            line = parse(marked, place, relations)
            if (first := lines.setdefault(line["text"], line)) is not line:
                faults.append(f"{place}: it repeats {first['id']}.")
        except FactlinkError as error:
            faults.append(str(error))
    if faults:
        raise FactlinkError("\n".join(faults))
    return list(lines.values())


def is_dev(line: dict[str, Any]) -> bool:
    """A tenth, by the text alone, so that adding paragraphs moves none."""
    return zlib.crc32(line["text"].encode()) % 10 == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["check", "count", "convert"])
    parser.add_argument("paths", nargs="*", type=Path, help="files, or the folder to convert into")
    args = parser.parse_args()
    if args.command == "convert" and len(args.paths) != 1:
        parser.error("convert takes one folder.")
    lines = read([] if args.command == "convert" else args.paths)
    facts = Counter(
        fact[1]
        for line in lines
        for fact in {(t["head"], t["relation"], t["tail"]) for t in line["triples"]}
    )
    if args.command == "convert":
        for part, wanted in ("train", False), ("dev", True):
            own = (line for line in lines if is_dev(line) == wanted)
            files.write_records(args.paths[0] / f"{part}.jsonl", own)
    if args.command == "count":
        counts = sorted((facts[r.id], label) for label, r in read_relations().items())
        print(", ".join(f"{label} {count}" for count, label in counts))
    words = sum(len(line["text"].split()) for line in lines)
    print(f"{len(lines):,} paragraphs, {words:,} words, {facts.total():,} facts.")


if __name__ == "__main__":
    try:
        main()
    except FactlinkError as error:
        sys.exit(str(error))
