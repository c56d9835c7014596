"""Finding a knowledge base's names in text, with no model.

`find_names` and `find_mentions` take a text. A matcher that adds its own ways, as BED's does,
builds on `phrases`, `singulars`, `valued` and `spelt_out`.
"""

import functools
import itertools
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from factlink_core.corpus.documents import NEW, Span
from factlink_core.text.literals import find_literals, has_minus, is_minus
from factlink_core.text.passages import (
    Mention,
    Passage,
    fold,
    is_content,
    name_key,
    passages_of,
    split_words,
)
from factlink_core.text.sentences import split_sentences

if TYPE_CHECKING:
    from factlink_core.kb.store import Form, KnowledgeBase

HOMONYMS = 64
"""The most entities that a model takes for one name."""
_WITH_A_UNIT, _REMEMBERED = 16, 1 << 14
_WORDS_ACROSS = 4
"""The most words before the full stop in a name that keeps a sentence whole."""

Match = Literal["exact", "plural", "value"]
Spelling = tuple[int, tuple[str, ...]]
"""How many marks stand before a name's first word, and all its words and marks."""


class Name(NamedTuple):
    """A place of a text, and a name or an alias that it may stand for."""

    span: Span
    form: "Form"
    match: Match


class _Alike(NamedTuple):
    """Forms that match the same places of a text."""

    match: Match
    is_lower: bool
    is_negative: bool
    marked: Spelling | None
    """Their spelling, if it starts or ends with a mark."""
    forms: tuple["Form", ...]


def find_names(
    text: str, kb: "KnowledgeBase", sentences: Iterable[Span] | None = None
) -> Iterator[Name]:
    """Every match, in any letter case and inside a longer one too, prominent namesakes first.

    Give `sentences` where the text is split already.
    """
    earlier: dict[Name, None] = {}
    for matches in _by_passage(text, kb, sentences):
        names = (Name(span, form, own.match) for span, own in matches for form in own.forms)
        found = dict.fromkeys(names)
        yield from (name for name in found if name not in earlier)  # Windows overlap.
        earlier = found


def find_mentions(
    text: str,
    kb: "KnowledgeBase",
    sentences: Iterable[Span] | None = None,
    expected: Collection[str] = (),
) -> dict[Span, list[str]]:
    """The sure ones among those matches, in order, each with the entities that it may stand for.

    A name inside a longer one does not count. Nor does "Williams" for William, or "apple" for
    Apple, unless the text has no capital at all or that entity is `expected` in it.
    """
    exact, other = dict[Span, list[str]](), dict[Span, list[str]]()
    has_capitals = not text.islower()
    for span, own in itertools.chain.from_iterable(_by_passage(text, kb, sentences)):
        is_plural, lacks_capital = (
            own.match == "plural",
            has_capitals and text[slice(*span)].islower(),
        )
        if own.is_lower or not (lacks_capital or is_plural):
            ids = [form.entity for form in own.forms]
        else:
            ids = [form.entity for form in own.forms if form.entity in expected] if expected else []
        if ids:
            (other if is_plural else exact).setdefault(span, []).extend(ids)
    found, mentions, covered = other | exact, {}, 0
    for span in sorted(found, key=lambda span: (span[0], -span[1])):
        if span[1] > covered:
            mentions[span], covered = list(dict.fromkeys(found[span])), span[1]
    return mentions


def new_id(key: str) -> str:
    """The id of a name that the knowledge base lacks. It depends on the name's key alone."""
    return NEW + key.replace(" ", "_")


def stands_across(kb: "KnowledgeBase", text: str, place: int) -> bool:
    """Whether a form such as "Ste. Genevieve" is spelt out across this place of the text."""
    before = " ".join(text[max(0, place - 80) : place].split()[-_WORDS_ACROSS:])
    after = " ".join(text[place : place + 80].split())
    left, written = name_key(before).split(), f"{before} {after}".lower()
    runs = _runs(left + name_key(after).split(), range(len(left)), kb.continues)
    forms = (form for _, end, key in runs if end > len(left) for form in kb.named(key, HOMONYMS))
    return any(form.text.lower() in written for form in forms)


def phrases(passage: Passage, continues: Callable[[str], bool]) -> Iterator[tuple[Mention, str]]:
    """The n-grams that may be names, with their keys. One that opens with -5 has its minus."""
    words = passage.words
    content = [number for number, word in enumerate(words) if is_content(word)]
    folded = [fold(words[number]) for number in content]
    starts = [n - (words[n][0].isdigit() and is_minus(passage, n - 1)) for n in content]
    for start, end, key in _runs(folded, range(len(folded)), continues):
        yield (starts[start], content[end - 1] + 1), key


def singulars(key: str) -> list[str]:
    if not key.endswith("s"):
        return []
    endings = ("s", ""), ("es", ""), ("ies", "y")
    return [key.removesuffix(old) + new for old, new in endings if key[3:].endswith(old)]


def valued(literal: str, kb: "KnowledgeBase") -> list["Form"]:
    """The forms that are this value. A decimal may have a unit, as "120.0 (inches)" has."""
    key = name_key(literal)
    forms = kb.named(key, HOMONYMS) + (kb.continuing(key, _WITH_A_UNIT) if "." in literal else [])
    return [form for form in forms if _plain_minus(form.text).partition(" ")[0] == literal]


def spelling(name: str) -> Spelling:
    words = split_words(_plain_minus(name))
    before = next((i for i, word in enumerate(words) if is_content(word)), 0)
    return before - has_minus(name), tuple(map(_canonical, words))


def written_words(passage: Passage) -> tuple[str, ...]:
    """Its words, as they are compared with a spelling."""
    return tuple(
        _canonical(word) if is_content(word) or not is_minus(passage, number) else "-"
        for number, word in enumerate(passage.words)
    )


def spelt_out(name: Spelling, words: tuple[str, ...], mention: Mention) -> Mention | None:
    """The mention with the name's outer marks, as in "Yahoo!", if the words spell the name."""
    start = mention[0] - name[0]
    end = start + len(name[1])
    is_spelt = start >= 0 and end >= mention[1] and words[start:end] == name[1]
    return (start, end) if is_spelt else None


def _by_passage(
    text: str, kb: "KnowledgeBase", sentences: Iterable[Span] | None
) -> Iterator[list[tuple[Span, _Alike]]]:
    sentences = split_sentences(text, kb.stands_across) if sentences is None else sentences
    for passage in passages_of(text, sentences):
        with kb.snapshot():
            matches = list(_matches(passage, kb))
        yield matches


def _matches(passage: Passage, kb: "KnowledgeBase") -> Iterator[tuple[Span, _Alike]]:
    """A part of a number, such as the 5 of 5.7 or of 5th, is no name."""
    known, words = kb.remembered(_Known), tuple[str, ...]()
    values = {m: found for m, found in find_literals(passage) if passage.words[m[1] - 1].isdigit()}
    within = {
        n for m in values for n in range(m[0] + 1, m[1]) if len(passage.text(*m).split()) == 1
    }
    for mention, key in phrases(passage, lambda key: known.named(key)[1]):
        if (matching := known.named(key)[0]) and within.isdisjoint(mention):
            is_negative, span = is_minus(passage, mention[0]), passage.span(*mention)
            for own in matching:
                if own.is_negative == is_negative:
                    words = words or (written_words(passage) if own.marked else ())
                    spelt = own.marked and spelt_out(own.marked, words, mention)
                    yield passage.span(*spelt) if spelt else span, own
    for mention, literals in values.items():
        for own in known.valued(passage.text(*mention), literals):
            yield passage.span(*mention), own


class _Known:
    """The latest look-ups in one knowledge base."""

    def __init__(self, kb: "KnowledgeBase") -> None:
        self._kb = kb
        self.named = functools.lru_cache(_REMEMBERED)(self._named)
        self.valued = functools.lru_cache(_REMEMBERED)(self._valued)

    def _named(self, key: str) -> tuple[tuple[_Alike, ...], bool]:
        """The forms that match, and whether a longer one goes on from the key."""
        kb, first = self._kb, self._kb.first_from(key)
        matching = list(_grouped(kb.named(key), "exact")) if first == key else []
        for singular in singulars(key):
            matching += _grouped(kb.named(singular), "plural")
        return tuple(matching), kb.continues(key) if first == key else bool(first)

    def _valued(self, written: str, literals: tuple[str, ...]) -> tuple[_Alike, ...]:
        """The forms that are one of these values, but for those that are spelt as it is written."""
        key = name_key(written)
        forms = (f for literal in literals for f in valued(literal, self._kb) if f.key != key)
        return tuple(_grouped(forms, "value"))


def _grouped(forms: Iterable["Form"], match: Match) -> Iterator[_Alike]:
    def traits(form: "Form") -> tuple[bool, bool, Spelling | None]:
        is_bare = form.text[0].isalnum() and form.text[-1].isalnum()
        return form.text.islower(), has_minus(form.text), None if is_bare else spelling(form.text)

    for own, same in itertools.groupby(forms, traits):
        yield _Alike(match, *own, tuple(same))


def _runs(
    folded: Sequence[str], starts: Iterable[int], continues: Callable[[str], bool]
) -> Iterator[tuple[int, int, str]]:
    """Ranges of words and their keys. One grows only while a longer name `continues` it."""
    for start in starts:
        key = ""
        for last in range(start, len(folded)):
            key = f"{key} {folded[last]}" if key else folded[last]
            yield start, last + 1, key
            if not continues(key):
                break


def _plain_minus(name: str) -> str:
    return f"-{name[1:]}" if has_minus(name) else name


@functools.lru_cache(maxsize=1 << 15)
def _canonical(word: str) -> str:
    return unicodedata.normalize("NFC", word) if is_content(word) else fold(word)
