"""The report on a corpus's predictions, beside the score that memory alone would get."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from factlink_core.corpus.documents import NEW, Document, Fact, Key, Span, Value
from factlink_core.kb.names import find_names
from factlink_core.kb.store import KnowledgeBase
from factlink_core.metrics import Counts, score_facts


def score_corpus(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    train: Sequence[Document] | None,
    kb: KnowledgeBase | None,
) -> dict[str, Any]:
    """Seen and unseen facts need `train`, and the look-up score needs `kb` as well."""
    pairs, facts = list(zip(gold, predicted, strict=True)), [document.keys for document in gold]
    seen = None if train is None else {fact for document in train for fact in document.keys}
    report = score_facts(facts, list(itertools.starmap(_found, pairs)), seen)
    if any(_has_spans(document) for document in gold) and any(map(_has_spans, predicted)):
        by_spans = itertools.starmap(_found_by_spans, pairs)
        report["spans"] = Counts.of(zip(facts, by_spans, strict=True)).to_dict()
    if marked := [(_mentions(truth), _mentions(guess)) for truth, guess in pairs if truth.mentions]:
        report["mentions"] = Counts.of((_spans(g), _spans(p)) for g, p in marked).to_dict()
        report["links"] = Counts.of(marked).to_dict()
    if kb is not None:
        report["kb_size"] = len(kb)
        if seen is not None:
            linked = ((h, r, t) for h, r, t in seen if isinstance(t, str))
            recalled = look_up(linked, (document.text for document in gold), kb)
            report["lookup"] = Counts.of(zip(facts, recalled, strict=True)).to_dict()
    return report


def _found(truth: Document, guess: Document) -> set[Key]:
    """A gold quantity with no unit is right with any."""
    wanted, found = truth.keys, set[Key]()
    for head, relation, tail in guess.keys:
        bare = head, relation, tail._replace(unit=None) if isinstance(tail, Value) else tail
        is_bare = bare in wanted and (head, relation, tail) not in wanted
        found.add(bare if is_bare else (head, relation, tail))
    return found


def _found_by_spans(truth: Document, guess: Document) -> set[Key]:
    """Each end stands for the gold entity or value that its span overlaps most, if there is one."""
    ends: list[tuple[str | Value, Span | None]] = [*truth.ends]
    ends += [(triple.value, triple.tail_span) for triple in truth.triples if triple.value]
    places = sorted(dict.fromkeys((span, end) for end, span in ends if span), key=lambda p: p[0])
    starts = [span[0] for span, _ in places]
    longest = max((end - start for (start, end), _ in places), default=0)

    def at(own: str | Value, span: Span | None) -> Any:
        start, end = span or (0, 0)
        near = places[bisect.bisect(starts, start - longest) : bisect.bisect_left(starts, end)]
        shares = (
            ((min(end, b) - max(start, a)) / (max(end, b) - min(start, a)), theirs)
            for (a, b), theirs in near
            if b > start
        )
        return max(shares, key=lambda share: (share[0], share[1] == own), default=(0, own))[1]

    return {(at(t.head, t.head_span), t.relation, at(t.key[2], t.tail_span)) for t in guess.triples}


def _has_spans(document: Document) -> bool:
    return any(triple.head_span or triple.tail_span for triple in document.triples)


def _mentions(document: Document) -> set[tuple[str, Span]]:
    """One `new:` id is as good as another: each says that the knowledge base lacks the entity."""
    return {(NEW if e.startswith(NEW) else e, span) for e, span in document.ends if span}


def _spans(mentions: set[tuple[str, Span]]) -> set[Span]:
    return {span for _, span in mentions}


def look_up(known: Iterable[Fact], texts: Iterable[str], kb: KnowledgeBase) -> Iterator[set[Fact]]:
    """For each text, every known fact whose two entities it names by name or alias."""
    by_head = defaultdict(list)
    for fact in known:
        by_head[fact[0]].append(fact)
    for text in texts:
        names = find_names(text, kb, [(0, len(text))])
        named = {name.form.entity for name in names if name.match == "exact"}
        yield {fact for head in named for fact in by_head.get(head, ()) if fact[2] in named}
