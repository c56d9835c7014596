"""Labels that follow from others: "A contains B" gives "B is located in A"."""

import dataclasses
from collections import Counter
from collections.abc import Iterable

from factlink_core.corpus.documents import Document, Triple

Rule = tuple[str, str, bool]
"""A relation, one that it implies, and whether that one runs the other way."""

_MIN_COUNT, _MIN_SHARE = 6, 0.8


def learn_rules(complete: Iterable[Document]) -> list[Rule]:
    """The rules that nearly always hold in a corpus whose labels are complete."""
    seen: Counter[str] = Counter()
    held: Counter[Rule] = Counter()
    for document in complete:
        for head, relation, tail in document.facts:
            seen[relation] += 1
            for other_head, other, other_tail in document.facts:
                held[relation, other, False] += (other_head, other_tail) == (head, tail)
                held[relation, other, True] += (other_tail, other_head) == (head, tail)
    return sorted(r for r, n in held.items() if n >= max(_MIN_COUNT, _MIN_SHARE * seen[r[0]]))


def with_implied(document: Document, rules: Iterable[Rule]) -> Document:
    implied = [
        Triple(t.tail, other, t.head, t.tail_span, t.head_span)
        if reverses
        else dataclasses.replace(t, relation=other)
        for relation, other, reverses in rules
        for t in document.triples
        if t.relation == relation
    ]
    return dataclasses.replace(
        document, triples=tuple(dict.fromkeys([*document.triples, *implied]))
    )
