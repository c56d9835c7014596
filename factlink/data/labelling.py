"""Distant supervision: a sentence that names both entities of a known fact is labelled with it."""

import bisect
import contextlib
import hashlib
import itertools
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path

from factlink_core.corpus.documents import Document, Fact, Span, Triple
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.entries import Entry
from factlink_core.kb.names import find_mentions
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.literals import negative_numbers
from factlink_core.text.passages import name_key
from factlink_core.text.sentences import split_sentences

SPLITS = "train", "dev", "test"
_DEAL = "train", "dev", "test", *7 * ["train"]
"""Where the sentences go in turn, those with a fact apart from those with none."""

Counts = Counter[tuple[str, bool]]
"""Sentences, by their split and by whether they have a fact."""


def label_sentences(
    documents: Iterable[Document], kb: KnowledgeBase, facts: Iterable[Fact]
) -> Iterator[Document]:
    """Each distinct sentence. Letter case, accents and punctuation do not make one distinct."""
    tails: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for head, relation, tail in facts:
        tails[head][tail].add(relation)
    seen: set[bytes] = set()
    for document in documents:
        for number, span in enumerate(split_sentences(document.readable, kb.stands_across), 1):
            sentence = " ".join(document.readable[slice(*span)].split())
            key = name_key(sentence), negative_numbers(sentence)
            digest = hashlib.blake2b(repr(key).encode(), digest_size=12).digest()
            if sentence and digest not in seen:
                seen.add(digest)
                mentions = find_mentions(sentence, kb, [(0, len(sentence))])
                yield _labelled(f"{document.id}#{number}", sentence, mentions, tails)


def write_data_folder(
    folder: Path, sentences: Iterable[Document], kb: KnowledgeBase, known: Mapping[str, Entry]
) -> tuple[Counts, set[Fact]]:
    """The counts, and the facts that were found. `known` gives relations their names."""
    counts: Counts = Counter()
    found: set[Fact] = set()
    turns = {has_fact: itertools.cycle(_DEAL) for has_fact in (False, True)}
    with contextlib.ExitStack() as stack:
        streams = {
            s: stack.enter_context(files.replacing_file(folder / f"{s}.jsonl")) for s in SPLITS
        }
        for sentence in sentences:
            split = next(turns[bool(sentence.triples)])
            streams[split].write(json.dumps(sentence.to_dict(), ensure_ascii=False) + "\n")
            counts[split, bool(sentence.triples)] += 1
            found |= sentence.facts
    if not counts["test", True]:
        raise FactlinkError(
            "Fewer than 3 sentences name both entities of a known fact, so there is nothing to "
            "split. Add text, or add the text's names as aliases."
        )
    used = sorted({relation for _, relation, _ in found})
    relations = (known.get(id_) or Entry(id_, _words(id_)) for id_ in used)
    files.write_records(folder / "relations.jsonl", (entry.to_dict() for entry in relations))
    files.write_records(folder / "entities.jsonl", (entry.to_dict() for entry in kb))
    return counts, found


def _labelled(
    id_: str,
    sentence: str,
    mentions: Mapping[Span, list[str]],
    tails: Mapping[str, Mapping[str, Set[str]]],
) -> Document:
    """A fact gets the closest two mentions. Of namesakes, the one with a fact is meant."""
    places = defaultdict(list)
    for span, entities in mentions.items():
        for entity in entities:
            places[entity].append(span)
    triples = []
    for head in places:
        for tail in sorted(tails.get(head, {}).keys() & places.keys()):
            if head != tail and (spans := _closest(places[head], places[tail])):
                triples += [Triple(head, r, tail, *spans) for r in sorted(tails[head][tail])]
    sure = tuple((entities[0], span) for span, entities in mentions.items() if len(entities) == 1)
    return Document(id_, sentence, tuple(triples), sure, aligned=True)


def _closest(heads: list[Span], tails: list[Span]) -> tuple[Span, Span] | None:
    """Of two rising lists, the nearest two spans that are apart."""
    places = ((head, bisect.bisect(tails, head)) for head in heads)
    near = (
        (head, tail)
        for head, place in places
        for tail in tails[max(0, place - 2) : place + 2]
        if head[1] <= tail[0] or tail[1] <= head[0]
    )
    return min(near, key=lambda pair: abs(pair[0][0] - pair[1][0]), default=None)


def _words(id_: str) -> str:
    """A name from an id such as `works_for` or `http://example.org/worksFor`."""
    last = re.split("[/#:]", id_.rstrip("/#:"))[-1]
    return re.sub("(?<=[a-z])(?=[A-Z])|_", " ", last).lower().strip() or id_
