"""Comparing a phrase with a name, word by word."""

import difflib
import functools
import unicodedata
from collections.abc import Set

from bed_jax.candidates.mentions import FUNCTION_WORDS
from factlink_core.text.passages import Mention, fold, is_content, split_words

Spelling = tuple[int, tuple[str, ...]]
"""How many marks stand before a name's first word, and all its words and marks."""


def conflict(ours: Set[str], theirs: Set[str]) -> bool:
    """Whether each has a word that the other lacks, as "John Moss" and "John Lennon" have.

    An initial, or another ending or spelling of a word, counts as that word.
    """
    only_ours, only_theirs = ours - theirs, theirs - ours
    return _has_own_word(only_ours, only_theirs) and _has_own_word(only_theirs, only_ours)


def singulars(key: str) -> list[str]:
    if not key.endswith("s"):
        return []
    endings = ("s", ""), ("es", ""), ("ies", "y")
    return [key.removesuffix(old) + new for old, new in endings if key[3:].endswith(old)]


def spelling(name: str) -> Spelling:
    words = split_words(name)
    before = next((i for i, word in enumerate(words) if is_content(word)), 0)
    return before, tuple(map(canonical, words))


def spelt_out(name: Spelling, words: tuple[str, ...], mention: Mention) -> Mention | None:
    """The mention with the name's outer marks, as in "Yahoo!", if the words spell the name."""
    start = mention[0] - name[0]
    end = start + len(name[1])
    return (
        (start, end) if start >= 0 and end >= mention[1] and words[start:end] == name[1] else None
    )


@functools.lru_cache(maxsize=1 << 15)
def canonical(word: str) -> str:
    return unicodedata.normalize("NFC", word) if is_content(word) else fold(word)


def _has_own_word(words: Set[str], others: Set[str]) -> bool:
    for word in words - FUNCTION_WORDS:
        for other in others:
            if word[0] == other[0] and _alike(word, other):
                break
        else:
            return True
    return False


def _alike(first: str, second: str) -> bool:
    if first.startswith(second) or second.startswith(first):
        return True
    if min(len(first), len(second)) <= 4:
        return False
    # The ratio is slow, and at most that of the letters that the other word has at all.
    shared = sum(letter in second for letter in first)
    return (
        2 * shared / (len(first) + len(second)) >= 0.8
        and difflib.SequenceMatcher(None, first, second).ratio() >= 0.8
    )
