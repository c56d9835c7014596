"""A text with two marked entities: what Att-CapNet classifies."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any

from factlink_core.corpus.documents import Span, read_span, read_text
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.text.passages import split_words

NO_RELATION = frozenset({"NA", "Other"})
_MARK = re.compile(r"</?e[12]>", re.IGNORECASE)
_HOW = "Mark the pair once each, as <e1>...</e1> and <e2>...</e2>."


@dataclasses.dataclass(frozen=True, slots=True)
class Pair:
    text: str
    head: Span
    tail: Span
    relations: frozenset[str] = frozenset()
    """The gold labels. NA and Other are the empty set."""
    entities: tuple[str, str] = ("", "")
    """The ids of head and tail, where the corpus has them."""

    @property
    def key(self) -> tuple[str, str]:
        """What sentences about the same two entities share."""
        head, tail = (self.text[slice(*span)].lower() for span in (self.head, self.tail))
        return self.entities[0] or head, self.entities[1] or tail


def make_pair(text: str, head: Span, tail: Span, place: str) -> Pair:
    for name, span in (("head", head), ("tail", tail)):
        if not split_words(text[slice(*span)]):
            raise FactlinkError(f"{place}: the {name} entity is empty. Mark at least one word.")
    return Pair(text, head, tail)


def parse_marked(marked: str, place: str) -> Pair:
    """Reads `<e1>…</e1>` and `<e2>…</e2>`, in either order."""
    offsets: dict[str, int] = {}
    removed = 0
    for match in _MARK.finditer(marked):
        if (mark := match[0].lower()) in offsets:
            raise FactlinkError(f"{place}: {mark} stands twice. {_HOW}")
        offsets[mark] = match.start() - removed
        removed += len(mark)
    spans = []
    for opening, closing in (("<e1>", "</e1>"), ("<e2>", "</e2>")):
        if opening not in offsets:
            raise FactlinkError(f"{place}: {opening} is missing. {_HOW}")
        if offsets.get(closing, -1) < offsets[opening]:
            raise FactlinkError(f"{place}: {opening} is not closed. {_HOW}")
        spans.append((offsets[opening], offsets[closing]))
    return make_pair(_MARK.sub("", marked), spans[0], spans[1], place)


def parse_record(record: dict[str, Any], place: str) -> Pair:
    """A JSON object with marks in `text`, with `head_span` and `tail_span`, or as OpenNRE's."""
    if "h" in record or "t" in record:
        return _parse_opennre(record, place)
    text = read_text(record, place)
    head, tail = (read_span(record, key, len(text), place) for key in ("head_span", "tail_span"))
    if head and tail:
        return make_pair(text, head, tail, place)
    if head or tail:
        raise FactlinkError(f'{place}: give both "head_span" and "tail_span", or neither.')
    return parse_marked(text, place)


def labelled(pair: Pair, relation: str) -> Pair:
    return dataclasses.replace(pair, relations=frozenset({relation}) - NO_RELATION)


def merge(pairs: Iterable[Pair]) -> list[Pair]:
    """One example for each pair of entities in each text, with all its labels."""
    merged: dict[object, Pair] = {}
    for pair in pairs:
        key = pair.text, (pair.entities if all(pair.entities) else (pair.head, pair.tail))
        first = merged.get(key, pair)
        relations = first.relations | pair.relations
        merged[key] = dataclasses.replace(first, relations=relations)
    return list(merged.values())


def _parse_opennre(record: dict[str, Any], place: str) -> Pair:
    """`pos` counts characters in `text`, or words in `token`."""
    ends = [files.fields(record.get(key), place, f'"{key}"') for key in ("h", "t")]
    tokens = record.get("token")
    if "text" in record or not isinstance(tokens, list):
        text = read_text(record, place)
        starts: Sequence[int] = range(len(text) + 1)
        gap = 0
    else:
        text = files.require_unicode(" ".join(map(str, tokens)), place)
        starts, gap = [0, *itertools.accumulate(len(str(token)) + 1 for token in tokens)], 1
    head, tail = (read_span(end, "pos", len(starts) - 1, place) for end in ends)
    if not head or not tail:
        raise FactlinkError(f'{place}: "h" and "t" each need a "pos". Add it as [start, end].')
    head, tail = ((starts[start], starts[end] - gap) for start, end in (head, tail))
    first, second = (files.string_field(end, "id", place, required=False) for end in ends)
    return dataclasses.replace(make_pair(text, head, tail, place), entities=(first, second))
