"""Telling a near spelling of a name from another name."""

from collections.abc import Set

from rapidfuzz import fuzz

from bed_jax.candidates.mentions import FUNCTION_WORDS


def conflict(ours: Set[str], theirs: Set[str]) -> bool:
    """Whether each has a word that the other lacks, as "John Moss" and "John Lennon" have.

    An initial, or another ending or spelling of a word, counts as that word.
    """
    only_ours, only_theirs = ours - theirs, theirs - ours
    return _has_own_word(only_ours, only_theirs) and _has_own_word(only_theirs, only_ours)


def _has_own_word(words: Set[str], others: Set[str]) -> bool:
    return any(not any(_alike(word, other) for other in others) for word in words - FUNCTION_WORDS)


def _alike(first: str, second: str) -> bool:
    if first[0] != second[0]:
        return False
    is_near = min(len(first), len(second)) > 4 and fuzz.ratio(first, second) >= 80
    return is_near or first.startswith(second) or second.startswith(first)
