"""One document while it is read: its mentions and facts, window after window."""

import bisect
import re
from typing import NamedTuple

import numpy as np

from factlink_core.corpus.documents import Document, Span
from factlink_core.kb.names import find_mentions
from factlink_core.kb.store import KnowledgeBase
from reader_jax.checkpoint import Relation
from reader_jax.linking.entities import Entities, Mention
from reader_jax.text import mentions, values
from reader_jax.text.mentions import DATE, NAME, NAMES, REFERENCE, VALUES, Tagged
from reader_jax.text.tokens import mend, written
from reader_jax.text.windows import Window

_SMALL_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the of in on at to by for from with as and or but not no is are was were be been has
        have had do did s t he she it they we you his her its their this that who which""",
    )
)


class Statement(NamedTuple):
    head: Mention
    relation: Relation
    tail: Mention
    probability: float


class Reading:
    def __init__(self, document: Document, kb: KnowledgeBase) -> None:
        self.document, self.text, self._kb = document, mend(document.readable), kb
        self.entities, self.mentions = Entities(), list[Mention]()
        self.statements: list[Statement] = []
        self._decided = 0

    def find(self, window: Window, tags: np.ndarray) -> tuple[list[Mention], list[Mention]]:
        """The window's mentions that earlier windows have found, and its new ones."""
        tokens, offset = window.tokens, int(window.tokens.starts[0])
        firsts, lasts = tokens.words()
        starts, ends = tokens.starts[firsts].tolist(), tokens.ends[lasts].tolist()

        def words_at(span: Span) -> tuple[int, int]:
            return bisect.bisect(ends, span[0]), bisect.bisect_left(starts, span[1])

        end = int(tokens.ends[-1])
        known = find_mentions(self.text[offset:end], self._kb, [(0, end - offset)])
        listed = {words_at((offset + a, offset + b)): ids for (a, b), ids in known.items()}
        tagged = mentions.decode(tags[firsts], (r for r in listed if r[0] < r[1]))
        if (names := self.document.names) is not None:
            own = names[bisect.bisect_left(names, (offset,)) : bisect.bisect_left(names, (end,))]
            given = [Tagged(*r, NAME) for r in map(words_at, own) if r[0] < r[1]]
            kept = [m for m in tagged if m.kind not in NAMES or m[:2] in listed]
            same = [m for m in tagged if Tagged(m.start, m.end, NAME) in given]
            tagged = mentions.with_others(same, [*given, *kept])

        limit = int(tokens.starts[window.decided]) if window.decided < len(tags) else end
        old, new = self.mentions[self.count_before(offset) :], []
        for first, stop, kind, is_quiet in tagged:
            span = starts[first], ends[stop - 1]
            if kind in VALUES:
                span = values.whole(self.text, span, is_date=kind == DATE)
            words, sentence = written(self.text, *span), int(window.sentences[firsts[first]])
            if self._decided <= span[0] < limit and _is_mention(words, kind):
                new.append(Mention(span, words, kind, sentence, is_quiet))
                self._decided = span[1]
                if kind in VALUES and (ids := listed.get(words_at(span))):
                    new[-1].listed = ids[0]
        self._decided = max(limit, self._decided)
        self.mentions += new
        return old, new

    def count_before(self, offset: int) -> int:
        """Of the mentions that it holds."""
        return bisect.bisect_left(self.mentions, offset, key=lambda mention: mention.span[0])

    def hand_over(self, before: int) -> tuple[list[Mention], list[Statement]]:
        """Gives and forgets the mentions that start before this offset, and their statements."""
        count, held, earlier = self.count_before(before), self.statements, list[Statement]()
        found, self.mentions, self.statements = self.mentions[:count], self.mentions[count:], []
        for own in held:
            is_early = min(own.head.span, own.tail.span)[0] < before
            (earlier if is_early else self.statements).append(own)
        return found, earlier


def _is_mention(words: str, kind: int) -> bool:
    """A large KB has a record or a film named after each small word."""
    if not any(map(str.isalnum, words)):
        return False
    if kind >= REFERENCE:
        return words.lower() not in ("the", "a")
    return words.lower() not in _SMALL_WORDS or (words.isupper() and len(words) > 1)
