"""Labelled pairs from SemEval's files, OpenNRE's, Lin et al.'s, and factlink's own corpora."""

import dataclasses
import itertools
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from capsnet_jax.data.pairs import (
    NO_RELATION,
    Pair,
    labelled,
    make_pair,
    merge,
    parse_marked,
    parse_record,
)
from capsnet_jax.data.semeval import LABEL
from factlink_core.corpus.data_folder import find_part
from factlink_core.corpus.documents import Span, parse_documents
from factlink_core.errors import FactlinkError
from factlink_core.io import files, formats
from factlink_core.kb.entries import read_entries

logger = logging.getLogger(__name__)

_NEARBY = 300
"""In characters."""
_INSIDE_A_WORD = re.compile(r"(?<=[^\W_])[^\W_]")
_SENTENCE = re.compile(r'\d+\s+"(.*)"')


def read_pairs(path: Path) -> list[Pair]:
    format_, lines = formats.open_as(path, "jsonl", "semeval", "lin")
    name = files.label(path)
    if format_ == "jsonl":
        ahead, records = itertools.tee(files.parse_records(lines, name))
        if "triples" in next(ahead, ("", {}))[1]:
            pairs = list(_corpus(list(records), path))
        else:
            pairs = merge(_records(records))
    else:
        numbered = files.numbered(lines, name)
        pairs = list(_semeval(numbered)) if format_ == "semeval" else merge(_lin(numbered))
    if not pairs:
        raise FactlinkError(f"{name}: there is no pair of entities in it. Add some.")
    return pairs


def _records(records: Iterable[tuple[str, dict[str, Any]]]) -> Iterator[Pair]:
    """Offsets that count bytes, or were made for another form of the text, cut words."""
    cutting = []
    for place, record in records:
        pair = parse_record(record, place)
        if any(_INSIDE_A_WORD.match(pair.text, edge) for edge in (*pair.head, *pair.tail)):
            cutting.append(place)
        yield labelled(pair, files.string_field(record, "relation", place))
    if cutting:
        message = "%s: an entity starts or ends inside a word. Check the offsets. Such lines: %d."
        logger.warning(message, cutting[0], len(cutting))


def _semeval(lines: Iterator[tuple[str, str]]) -> Iterator[Pair]:
    """A numbered sentence in quotes, its label, and an optional comment."""
    lines = (line for line in lines if not line[1].lower().startswith("comment"))
    for place, line in lines:
        if not (sentence := _SENTENCE.fullmatch(line)):
            raise FactlinkError(f"{place}: expected a number and a sentence in quotes. Fix it.")
        label_place, label = next(lines, (place, ""))
        if not LABEL.fullmatch(label):
            raise FactlinkError(
                f"{label_place}: expected a label such as Cause-Effect(e1,e2) or Other after the "
                "sentence. Of SemEval's test files, TEST_FILE_FULL.TXT has them."
            )
        yield labelled(parse_marked(sentence[1], place), label)


def _lin(lines: Iterable[tuple[str, str]]) -> Iterator[Pair]:
    """Two ids, two names, the relation, the sentence and ###END###, apart by white space."""
    absent = []
    for place, line in lines:
        columns = line.removesuffix("###END###").split()
        if len(columns) < 6 or not line.endswith("###END###"):
            raise FactlinkError(
                f"{place}: this is not JSON Lines, SemEval's format, or a line of Lin et al.'s "
                "that ends in ###END###. Use one of these."
            )
        head_id, tail_id, head_name, tail_name, relation, *words = columns
        text = " ".join(words).replace("_", " ")
        spans = _find_both(text, [head_name.replace("_", " ")], [tail_name.replace("_", " ")])
        if spans is None:
            absent.append(place)
            continue
        pair = dataclasses.replace(make_pair(text, *spans, place), entities=(head_id, tail_id))
        yield labelled(pair, relation)
    _report_absent(absent)


def _corpus(records: list[tuple[str, dict[str, Any]]], path: Path) -> Iterator[Pair]:
    """Each triple's pair. Other nearby pairs of entities and `mentions` have no relation."""
    documents = list(parse_documents(records, labelled=True))
    spanless = {e for d in documents for t in d.triples for e, span in t.ends if span is None}
    names = _names(path, spanless) if spanless else {}
    absent = []
    for document in documents:
        place = document.place
        spans: dict[tuple[str, str], tuple[Span, Span]] = {}
        relations = defaultdict(set)
        for triple in document.triples:
            relations[triple.head, triple.tail].add(triple.relation)
            if triple.head_span and triple.tail_span:
                found: tuple[Span, Span] | None = triple.head_span, triple.tail_span
            else:
                head_names, tail_names = (
                    [document.text[slice(*span)]] if span else names.get(entity, [])
                    for entity, span in triple.ends
                )
                found = _find_both(document.text, head_names, tail_names)
            if found:
                spans.setdefault((triple.head, triple.tail), found)
            else:
                absent.append(place)
        places = dict(document.mentions)
        places |= {e: s for both, at in spans.items() for e, s in zip(both, at, strict=True)}
        for head, tail in _neighbours(places):
            spans.setdefault((head, tail), (places[head], places[tail]))
        for entities, (head_span, tail_span) in spans.items():
            pair = make_pair(document.text, head_span, tail_span, place)
            gold = frozenset(relations[entities]) - NO_RELATION
            yield dataclasses.replace(pair, relations=gold, entities=entities)
    _report_absent(absent)


def _neighbours(places: dict[str, Span]) -> Iterator[tuple[str, str]]:
    """Both orders of each two entities that are about a sentence apart or less."""
    ordered = sorted(places, key=places.__getitem__)
    for index, first in enumerate(ordered):
        for other in range(index + 1, len(ordered)):
            if places[second := ordered[other]][0] - places[first][1] > _NEARBY:
                break
            yield from ((first, second), (second, first))


def _names(corpus: Path, ids: set[str]) -> Mapping[str, list[str]]:
    if not (source := find_part(corpus.parent, "entities")):
        raise FactlinkError(
            f"{corpus}: some triples have no spans. Add them, or put entities.jsonl beside it."
        )
    return {e.id: [e.name, *e.aliases] for _, e in read_entries(source) if e.id in ids}


def _find_both(text: str, heads: list[str], tails: list[str]) -> tuple[Span, Span] | None:
    """The first places of the two names, apart from each other if they can be."""
    head_spans, tail_spans = (
        [
            match.span()
            for name in names
            for match in re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE)
        ]
        for names in (heads, tails)
    )
    both = itertools.product(head_spans, tail_spans)
    return min(both, key=lambda s: s[0][0] < s[1][1] and s[1][0] < s[0][1], default=None)


def _report_absent(places: list[str]) -> None:
    if places:
        logger.warning(
            "%d labels are left out, because their text does not name both entities. "
            "The first is at %s.",
            len(places),
            places[0],
        )
