"""The report on a corpus's predictions, beside the score that memory alone would get."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Any

from factlink_core.corpus.documents import Document, Fact
from factlink_core.kb.names import find_names
from factlink_core.kb.store import KnowledgeBase
from factlink_core.metrics import Counts, score_facts


def score_corpus(
    gold: Sequence[Document],
    predicted: Sequence[Set[Fact]],
    train: Sequence[Document] | None,
    kb: KnowledgeBase | None,
) -> dict[str, Any]:
    """Seen and unseen facts need `train`, and the look-up score needs `kb` as well."""
    facts = [document.facts for document in gold]
    seen = None if train is None else {fact for document in train for fact in document.facts}
    report = score_facts(facts, predicted, seen)
    if kb is not None:
        report["kb_size"] = len(kb)
        if seen is not None:
            recalled = look_up(seen, (document.text for document in gold), kb)
            report["lookup"] = Counts.of(zip(facts, recalled, strict=True)).to_dict()
    return report


def look_up(known: Iterable[Fact], texts: Iterable[str], kb: KnowledgeBase) -> Iterator[set[Fact]]:
    """For each text, every known fact whose two entities it names by name or alias."""
    by_head = defaultdict(list)
    for fact in known:
        by_head[fact[0]].append(fact)
    for text in texts:
        names = find_names(text, kb, [(0, len(text))])
        named = {name.form.entity for name in names if name.match == "exact"}
        yield {fact for head in named for fact in by_head.get(head, ()) if fact[2] in named}
