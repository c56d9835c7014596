"""Where sentences start: `sentencex`, with what it merges split again and names kept whole."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import regex
import sentencex

Range = tuple[int, int]
InAName = Callable[[str, int], bool]
"""Whether a known name stands across this place of a text."""

PARAGRAPH = "\u2029"

_BLOCK, _LOOKAHEAD = 20_000, 2_000
_MIN_WORDS = 4
"""The fewest words on each side of a break inside quotes or brackets."""
_RUN_ON = 700
"""A sentence of more characters is split at its line ends, even if a full stop closes it."""

_SPACE = regex.compile(r"\s+")
_LINE_END = regex.compile(r"\r\n?|[\n\x85\u2028\u2029]")
_ENCLOSING = regex.compile(r"[\p{Ps}\p{Pe}\p{Quotation_Mark}]")
_INNER_STOP = regex.compile(r"[.!?]\S{0,3}\s+\S")
_IN_AN_ASIDE = regex.compile(r"(?<=\w ?\([^()]{0,80})")
"""Early in a bracket that a sentence goes on after, a full stop is an abbreviation's."""
_IN_A_NAME = regex.compile(r"(?<=[\p{Lu}\d]\.)\w|(?<=\.)\p{Lu}\p{Lu}|(?<=[!?]\W{0,3})\p{Ll}")
"""What follows a false break: I.DE.A, Node.JS, Panic! at the Disco."""
_NEW_LINE = regex.compile(r"(?<=[\r\n][ \t]*)(?:[-*\u2022][ \t]+)?[\p{Lu}\d]")
_CLOSED = regex.compile(r"(?r)[.!?]\W*\Z")


def split_sentences(text: str, in_a_name: InAName | None = None) -> Iterator[Range]:
    """Ranges that cover the text, lazily."""
    starts = (place for place, _ in _sentences(text) if place)
    breaks = (place for place in starts if not (in_a_name and in_a_name(text, place)))
    return _cut((0, len(text)), breaks)


def around(edges: Sequence[int], start: int, end: int, most: int) -> Range:
    """A range widened to the `edges` of its sentences, by up to `most` characters a side."""
    before, after = (
        edges[bisect.bisect_right(edges, start) - 1],
        edges[bisect.bisect_left(edges, end)],
    )
    return max(before, start - most), min(after, end + most)


def _sentences(text: str) -> Iterator[Range]:
    ends = (match.end() for match in regex.finditer(f"{PARAGRAPH}(?!\\Z)", text))
    for paragraph in _cut((0, len(text)), ends):
        for sentence in _cut(paragraph, _breaks(text, paragraph, enclosed=False)):
            for part in _cut(sentence, _enclosed_breaks(text, sentence)):
                yield from _cut(part, _line_breaks(text, part))


def _cut(whole: Range, breaks: Iterable[int]) -> Iterator[Range]:
    return itertools.pairwise(itertools.chain(whole[:1], breaks, whole[1:]))


def _breaks(text: str, whole: Range, *, enclosed: bool) -> Iterator[int]:
    """Splits a block at a time, since the splitter's time is quadratic in a paragraph's quotes."""
    position, end = whole
    while position < end:
        block = _SPACE.sub(_plain_space, text[position : min(end, position + _BLOCK)])
        if enclosed:
            block = _ENCLOSING.sub(" ", block)
        sentences = sentencex.get_sentence_boundaries("en", block)
        starts = (position + sentence["start_index"] for sentence in sentences[1:])
        breaks = [start for start in starts if not _IN_A_NAME.match(text, start)]
        if position + _BLOCK >= end:
            yield from breaks
            return
        # A break near the block's end was chosen without the text after it.
        horizon = position + _BLOCK - _LOOKAHEAD
        breaks = [place for place in breaks if place <= horizon]
        yield from breaks
        position = breaks[-1] if breaks else horizon


def _plain_space(match: regex.Match[str]) -> str:
    """White space of the same length that the splitter knows: it panics on some other kinds."""
    if match[0] == " ":
        return " "
    return ("\n" * min(len(_LINE_END.findall(match[0])), 2)).rjust(len(match[0]))


def _enclosed_breaks(text: str, sentence: Range) -> Iterator[int]:
    """The splitter takes all between two quotes or brackets, however long, for one sentence."""
    start, end = sentence
    if not _INNER_STOP.search(text, start, end):
        return
    for place in _breaks(text, sentence, enclosed=True):
        sides = text[max(start, place - 200) : place], text[place : min(end, place + 200)]
        is_long = min(len(side.split()) for side in sides) >= _MIN_WORDS
        if is_long and text[place].isupper() and not _IN_AN_ASIDE.match(text, place):
            start = place
            yield place


def _line_breaks(text: str, sentence: Range) -> Iterator[int]:
    """Lines with no full stop, such as a list's, are sentences. Wrapped prose is left whole."""
    start, end = sentence
    if end - start > _RUN_ON or not _CLOSED.search(text, start, end):
        yield from (match.start() for match in _NEW_LINE.finditer(text, start + 1, end))
