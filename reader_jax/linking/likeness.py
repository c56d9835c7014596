"""How two names of one text are alike in their words."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from factlink_core.text.passages import name_key

UNLIKE, EQUAL, PART, ACRONYM = range(4)
_SMALL_WORDS = frozenset(("the", "of", "and", "for", "in", "on", "at", "de", "s"))


@functools.lru_cache(1 << 15)
def words_of(name: str) -> tuple[str, ...]:
    """Its folded words, without a "the" before them."""
    words = tuple(name_key(name).split())
    return words[1:] if len(words) > 1 and words[0] == "the" else words


@functools.lru_cache(1 << 15)
def acronyms(words: tuple[str, ...]) -> frozenset[str]:
    """Its initials, with and without those of the small words."""
    forms = ("".join(w[0] for w in words if w not in left) for left in (_SMALL_WORDS, ()))
    return frozenset(form for form in forms if len(form) > 1)


def numbers_in(key: str) -> list[str]:
    """Route 385 is no misspelling of Route 345, nor World War II of World War I."""
    return sorted(re.findall(r"\d+|(?<= )[ivx]+\b", key))


def likeness(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    if one == other:
        return EQUAL
    short, long = sorted((one, other), key=lambda words: sum(map(len, words)))
    if "".join(short) in acronyms(long):
        return ACRONYM
    return PART if set(short) <= set(long) else UNLIKE


def likenesses(names: Sequence[str]) -> np.ndarray:
    """The same for each two of these, as a square array."""
    words, table = list(map(words_of, names)), np.zeros((len(names),) * 2, np.int32)
    sharing: dict[str, list[int]] = {}
    for number, own in enumerate(words):
        clues = {*own, "".join(own), *acronyms(own)}
        for earlier in {n for clue in clues for n in sharing.get(clue, ())}:
            table[number, earlier] = table[earlier, number] = likeness(own, words[earlier])
        for clue in clues:
            sharing.setdefault(clue, []).append(number)
    return table
