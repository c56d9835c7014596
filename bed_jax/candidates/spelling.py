"""Telling a near spelling of a name from another name."""

import difflib
from collections.abc import Set

from bed_jax.candidates.mentions import FUNCTION_WORDS


def conflict(ours: Set[str], theirs: Set[str]) -> bool:
    """Whether each has a word that the other lacks, as "John Moss" and "John Lennon" have.

    An initial, or another ending or spelling of a word, counts as that word.
    """
    only_ours, only_theirs = ours - theirs, theirs - ours
    return _has_own_word(only_ours, only_theirs) and _has_own_word(only_theirs, only_ours)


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
