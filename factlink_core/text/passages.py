"""Words, the folded keys that names are matched by, and the passages that a model reads."""

import bisect
import dataclasses
import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import regex

from factlink_core.corpus.documents import Span
from factlink_core.kb.entries import MAX_NAME
from factlink_core.text.sentences import InAName, split_sentences

Mention = tuple[int, int]
"""A range of a passage's words, end excluded."""

WINDOW = 128
"""The most words in a passage. Each punctuation mark counts as a word."""
OVERLAP = 48
"""The words that two windows of one long sentence share."""

# A soft hyphen or a zero-width joiner stays inside its word. A footnote mark does not.
_WORD = regex.compile(
    r"[\p{L}\p{Nd}\p{Nl}][\p{L}\p{Nd}\p{Nl}\p{M}]*(?:\p{Cf}+[\p{L}\p{Nd}\p{M}]+)*"
    r"|[^\s\p{Cf}\p{Cc}]\p{M}*"
)
# The same for ASCII, several times as fast.
_ASCII_WORD, _ASCII_CONTENT = re.compile("[A-Za-z0-9]+|[!-~]"), re.compile("[a-z0-9]+")
_OPENS_PARAGRAPH = regex.compile(r"(?<=(?:\u2029|\n[^\S\n]*\n)\s*)")
_SILENT = regex.compile(r"[\u0300-\u036f\p{Cf}\s]")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011", "''\"\"--")


def split_words(text: str) -> list[str]:
    """Runs of letters and digits, and every other visible character on its own."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


@functools.lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """The word without letter case, accents or typographic variants."""
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", word).casefold())
    return _SILENT.sub("", plain).translate(_TYPOGRAPHY) or word


def is_content(word: str) -> bool:
    """Whether the word is made of letters or digits, and so is not punctuation."""
    return word[0].isalnum()


def name_key(name: str) -> str:
    """What a name is looked up by: its folded words, without punctuation unless that is all."""
    if name.isascii() and (content := _ASCII_CONTENT.findall(name.lower())):
        return " ".join(content)
    words = split_words(name)
    return " ".join(map(fold, [word for word in words if is_content(word)] or words))


@dataclasses.dataclass(frozen=True, slots=True)
class Passage:
    """A sentence, or one window of a long sentence, with its words' places in the document."""

    document: str
    words: tuple[str, ...]
    """One that is too long for any name, such as encoded data, is here only by its start."""
    spans: tuple[Span, ...]
    sentence: int
    """The number of its sentence in the document."""
    names: tuple[Span, ...] | None = None
    """Ranges of words that the caller has found to be names, in place of a mention finder."""

    def span(self, start: int, end: int) -> Span:
        """Where `words[start:end]` stand in the document."""
        return self.spans[start][0], self.spans[end - 1][1]

    def text(self, start: int, end: int) -> str:
        return self.document[slice(*self.span(start, end))]

    def alone(self) -> "Passage":
        """The same words in a document of their own, which is cheap to send to a process."""
        first, spans = self.spans[0][0], self.spans
        moved = tuple((start - first, end - first) for start, end in spans)
        return Passage(self.text(0, len(spans)), self.words, moved, 0, self.names)

    def with_names(self, spans: Sequence[Span]) -> "Passage":
        """With those of the document's spans, which are in order, that start in the passage."""
        first, stop = (bisect.bisect_left(spans, (edge,)) for edge in self.span(0, len(self.words)))
        return dataclasses.replace(
            self, names=tuple(filter(None, map(self.locate, spans[first:stop])))
        )

    def locate(self, span: Span) -> Mention | None:
        """The range of words that a span of the document touches, if any."""
        inside = [i for i, (a, b) in enumerate(self.spans) if a < span[1] and span[0] < b]
        return (inside[0], inside[-1] + 1) if inside else None


def split_passages(
    text: str, in_a_name: InAName | None = None, *, join: bool = False
) -> Iterator[Passage]:
    """The sentences of a text, long ones as overlapping windows. Every word is in a passage.

    With `join`, the sentences of one paragraph count as one for as long as they fit a window.
    """
    sentences = split_sentences(text, in_a_name)
    return passages_of(text, _joined(text, sentences) if join else sentences)


def passages_of(text: str, sentences: Iterable[Span]) -> Iterator[Passage]:
    for sentence, (start, end) in enumerate(sentences):
        matches = _WORD.finditer(text, start, end)
        window: list[regex.Match[str]] = []
        while fresh := list(itertools.islice(matches, WINDOW - len(window))):
            window += fresh
            words = tuple(match[0][: MAX_NAME + 1] for match in window)
            spans = tuple(match.span() for match in window)
            yield Passage(text, words, spans, sentence)
            window = window[-OVERLAP:]


def _joined(text: str, sentences: Iterator[Span]) -> Iterator[Span]:
    first = total = 0
    for start, end in sentences:
        words = sum(1 for _ in itertools.islice(_WORD.finditer(text, start, end), WINDOW + 1))
        if total and (total + words > WINDOW or _OPENS_PARAGRAPH.match(text, start)):
            yield first, start
            first, total = start, 0
        total += words
    yield first, len(text)
