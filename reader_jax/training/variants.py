"""Random variants of a lesson, so that facts are read from wording and not from names or layout."""

import bisect
import dataclasses
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from reader_jax.linking.likeness import ACRONYM, likeness, words_of
from reader_jax.text import tokens
from reader_jax.text.mentions import NAME, NAMES, ORGANIZATION, PERSON
from reader_jax.training.lessons import Lesson
from reader_jax.training.locating import Labelled

Edit = tuple[int, int, str]

_WORD = re.compile(r"\b[A-Z][a-z\u00df-\u017f]{2,}\b")
_SENTENCE_END = re.compile(r"(?<=[a-z\d)]{2}\.)(?=\s+[A-Z]|$)")
_SWAPPED = PERSON, ORGANIZATION, NAME
"""A place's name stays, since it tells a country from a town."""
_COMMON = 25
"""A word in the names of more texts, such as "University" or "French", tells what is named."""
_RENAMED = 0.9
"""The share of aligned lines that get other names, lest unknown facts be remembered as false."""
_FOOTNOTES, _HEADING, _WRAPPED, _PARAGRAPHS = 0.06, 0.06, 0.08, 0.15
_CASES = {tokens.LOWER: 0.06, tokens.UPPER: 0.02, tokens.TITLE: 0.02}


class Variants:
    def __init__(self, lessons: Iterable[Lesson], swap_names: float) -> None:
        counts: Counter[str] = Counter()
        words: dict[int, dict[str, None]] = {kind: {} for kind in NAMES}
        headings: dict[tuple[str, int], None] = {}
        self._names: dict[int, list[str]] = {kind: [] for kind in NAMES}
        for lesson in lessons:
            names = [
                (lesson.text[slice(*m.span)], m.kind) for m in lesson.mentions if m.kind in NAMES
            ]
            counts.update({word for name, _ in names for word in _WORD.findall(name)})
            for name, kind in names:
                self._names[kind].append(name)
                words[kind] |= dict.fromkeys(_telling_word(name, kind))
            headings |= dict.fromkeys(
                own for own in names if own[1] in (PERSON, ORGANIZATION) and " " in own[0]
            )
        self._common = {word for word, count in counts.items() if count > _COMMON}
        self._words = {
            k: [w for w in own if k == PERSON or w not in self._common] for k, own in words.items()
        }
        self._headings, self._swap_names = list(headings), swap_names

    def vary(self, lesson: Lesson, rng: np.random.Generator) -> Lesson:
        is_renamed = lesson.aligned and rng.random() < _RENAMED
        edits = self._renamed(lesson, rng) if is_renamed else self._swaps(lesson, rng)
        if rng.random() < _FOOTNOTES:
            mark = ("[{}]", "{}")[rng.integers(2)]
            ends = (m.start() for m in _SENTENCE_END.finditer(lesson.text) if rng.random() < 0.7)
            outside = (
                e for e in ends if not any(m.span[0] < e <= m.span[1] for m in lesson.mentions)
            )
            edits += [(end, end, mark.format(rng.integers(1, 40))) for end in outside]
        lesson = _edited(lesson, sorted(edits))
        if self._headings and lesson.complete and rng.random() < _HEADING:
            name, kind = self._headings[rng.integers(len(self._headings))]
            heading = Lesson(name, [Labelled((0, len(name)), kind, name)], [], [], True, True)
            lesson = joined(heading, lesson, "\n")
        return lesson

    def _renamed(self, lesson: Lesson, rng: np.random.Generator) -> list[Edit]:
        """Each name becomes another of its kind."""
        names = [m for m in lesson.mentions if m.kind in NAMES]
        new = {
            m.entity or m.span: self._names[m.kind][rng.integers(len(self._names[m.kind]))]
            for m in names
        }
        return [(*mention.span, new[mention.entity or mention.span]) for mention in names]

    def _swaps(self, lesson: Lesson, rng: np.random.Generator) -> list[Edit]:
        """One word of a name changes in all mentions. A first name tells the sex, and stays."""
        names = {lesson.text[slice(*m.span)]: m.kind for m in lesson.mentions if m.kind in _SWAPPED}
        short = [words_of(name) for name in names if name.isupper()]
        swaps = {}
        for name, kind in names.items():
            is_spelt = any(likeness(words_of(name), other) == ACRONYM for other in short)
            for word in _telling_word(name, kind):
                is_free = (kind == PERSON and " " in name) or word not in self._common
                if (
                    is_free
                    and not is_spelt
                    and self._words[kind]
                    and rng.random() < self._swap_names
                ):
                    swaps[word] = self._words[kind][rng.integers(len(self._words[kind]))]
        found = (w for m in lesson.mentions if swaps for w in _WORD.finditer(lesson.text, *m.span))
        return [(*match.span(), swaps[match[0]]) for match in found if match[0] in swaps]


def _telling_word(name: str, kind: int) -> list[str]:
    words = _WORD.findall(name)
    return words[-1:] if kind == PERSON else words[:1]


def _edited(lesson: Lesson, edits: Sequence[Edit]) -> Lesson:
    if not edits:
        return lesson
    ends = [0, *(end for _, end, _ in edits)]
    shifts = [0, *itertools.accumulate(len(new) - (end - start) for start, end, new in edits)]

    def moved(span: tuple[int, int]) -> tuple[int, int]:
        start, end = (place + shifts[bisect.bisect_right(ends, place) - 1] for place in span)
        return start, end

    parts = (
        lesson.text[last:start] + new for last, (start, _, new) in zip(ends, edits, strict=False)
    )
    return dataclasses.replace(
        lesson,
        text="".join(parts) + lesson.text[ends[-1] :],
        mentions=[mention._replace(span=moved(mention.span)) for mention in lesson.mentions],
        annotated=[(moved(span), relations) for span, relations in lesson.annotated],
    )


def joined(first: Lesson, second: Lesson, gap: str) -> Lesson:
    """Two unrelated texts as one. They share an entity only where they share a name."""
    shift, count = len(first.text + gap), len(first.mentions)
    linked = {mention.entity for mention in second.mentions if mention.name}
    theirs = {first.text[slice(*m.span)]: m.entity for m in first.mentions if m.kind in NAMES}
    shared = {
        m.entity: theirs[n] for m in second.mentions if (n := second.text[slice(*m.span)]) in theirs
    }
    mentions = [
        m._replace(
            span=(m.span[0] + shift, m.span[1] + shift),
            entity=m.entity
            and (m.entity if m.entity in linked else shared.get(m.entity) or f"{shift} {m.entity}"),
        )
        for m in second.mentions
    ]
    claims = [
        c._replace(pairs=tuple((a + count, b + count) for a, b in c.pairs)) for c in second.claims
    ]
    annotated = [((a + shift, b + shift), relations) for (a, b), relations in second.annotated]
    return dataclasses.replace(
        second,
        text=first.text + gap + second.text,
        mentions=[*first.mentions, *mentions],
        claims=[*first.claims, *claims],
        annotated=[*first.annotated, *annotated],
    )


def vary_layout(
    own: tokens.Tokens, text: str, rng: np.random.Generator
) -> tuple[tokens.Tokens, int | None]:
    """Other line ends, and perhaps one letter case for all words, which it also returns."""
    cases, gaps = own.cases.copy(), own.gaps.copy()
    if rng.random() < _WRAPPED:
        gaps[(gaps == tokens.SPACE) & (rng.random(len(gaps)) < 0.1)] = tokens.LINE
    if rng.random() < _PARAGRAPHS:
        starts = [n for n in sentence_starts(own, text) if rng.random() < 0.5]
        gaps[starts] = rng.integers(tokens.LINE, tokens.GAPS)
    draw = rng.random() < np.cumsum(list(_CASES.values()))
    case = list(_CASES)[int(draw.argmax())] if draw.any() else None
    if case:
        is_word = np.array([text[start].isalpha() for start in own.starts.tolist()], bool) & (
            cases != tokens.INNER
        )
        cases[is_word & (cases == tokens.LOWER) if case == tokens.TITLE else is_word] = case
    return own._replace(cases=cases, gaps=gaps), case


def sentence_starts(own: tokens.Tokens, text: str) -> list[int]:
    """The tokens that open a sentence but the first, roughly."""
    starts = own.starts.searchsorted([match.end() for match in _SENTENCE_END.finditer(text)])
    return [number for number in starts.tolist() if number < len(own.ids)]
