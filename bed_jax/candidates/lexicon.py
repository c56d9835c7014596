"""What the training text teaches about common phrases, with no reference to any entity id."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Self

from factlink_core.corpus.documents import Document, Span
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import name_key

_LONGEST = 3
"""The most words in a phrase of the lexicon."""
_MIN_SEEN, _MIN_LINKED = 8, 3


@dataclasses.dataclass(frozen=True)
class Lexicon:
    """Counts of texts, by the keys of phrases and of names.

    It knows that "is" never names an entity, and that "saxophonist" stands for whatever a
    knowledge base calls "saxophone".
    """

    seen: dict[str, int]
    """How many texts hold the phrase."""
    linked: dict[str, dict[str, int]]
    """In how many of them it stands for an entity of each name."""

    @classmethod
    def learn(cls, documents: Iterable[tuple[Document, KnowledgeBase]]) -> Self:
        seen: Counter[str] = Counter()
        links: Counter[tuple[str, str]] = Counter()
        kbs = {}
        for document, kb in documents:
            kbs[kb.path] = kb
            words = name_key(document.text).split()
            phrases = {
                " ".join(words[start : start + length])
                for length in range(1, _LONGEST + 1)
                for start in range(len(words) - length + 1)
            }
            seen.update(phrases)
            ends = {(kb[entity], span) for entity, span in document.ends}
            links.update(
                {
                    (phrase, name_key(entity.name))
                    for entity, span in ends
                    for phrase in _phrases(entity, span, document.text) & phrases
                }
            )
        linked: dict[str, dict[str, int]] = defaultdict(dict)
        for (phrase, name), count in sorted(links.items()):
            if count >= _MIN_LINKED and seen[phrase] >= _MIN_SEEN:
                linked[phrase][name] = count
        common = sorted(phrase for phrase, count in seen.items() if count >= _MIN_SEEN)
        kept = (
            p
            for p in common
            if p in linked or " " not in p or any(kb.named(p, 1) for kb in kbs.values())
        )
        return cls({phrase: seen[phrase] for phrase in kept}, dict(linked))


def _phrases(entity: Entry, span: Span | None, text: str) -> set[str]:
    """How the text may name the entity."""
    if span:
        return {name_key(text[slice(*span)])}
    return {name_key(form) for form in (entity.name, *entity.aliases)}
