"""The entities that a name may stand for, and the evidence for each apart from its meaning."""

import functools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from factlink_core.kb.store import Form, KnowledgeBase
from factlink_core.text.passages import name_key
from reader_jax.linking.likeness import numbers_in, words_of
from reader_jax.linking.nationalities import COUNTRIES
from reader_jax.text.mentions import PLACE
from reader_jax.text.tokens import Subwords

FEATURES = 16
DESCRIPTION_TOKENS = 16
_NAMESAKES, _SIMILAR = 48, 6
_USUAL_SIZE, _MOST_TRUST = 100_000, 2.0
_NO_PLACE = re.compile(r"(?i)language|people|ethnic|citizen|resident|inhabitant|native|family name")
_QUALIFIED = re.compile(r"(.+?)(?: \(([^()]+)\)|, ([^,]+))")
_LONGER = 96
"""How many of the names that go on from a mention are tried for a qualifier."""
_SMALL_WORDS = "a an the of in and to for by from on with , . - ( )"
_NEAR = 12
"""How many tokens on each side of a mention count as beside it."""


class Spelling(NamedTuple):
    """How a mention matches one of an entity's names."""

    is_exact: bool
    is_plural: bool
    is_name: bool
    nearness: float
    share_of_ours: float
    share_of_theirs: float
    starts_alike: bool
    ends_alike: bool
    is_one_word: bool
    differs_in_case: bool
    lacks_capitals: bool


class Candidate(NamedTuple):
    entity: str
    name: str
    description: str
    prominence: int
    spelling: Spelling
    """Of the nearest of its names."""


class CandidateFinder:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self.find = functools.lru_cache(1 << 14)(self._find)
        self.log_odds = min(_MOST_TRUST, 0.4 * math.log(_USUAL_SIZE / max(1, kb.rough_size())))
        """What each candidate gains on "none": a small KB has fewer namesakes by mere chance."""

    def of_kind(self, name: str, kind: int, without: tuple[str, ...] = ()) -> tuple[Candidate, ...]:
        """As a place, a nationality word is its country, unless the KB has a place of that name."""
        found = self.find(name, without)
        if kind != PLACE or not (country := COUNTRIES.get(name_key(name))):
            return found
        places = tuple(
            c for c in found if c.spelling.is_exact and not _NO_PLACE.search(c.description)
        )
        theirs = tuple(own for own in self.find(country, without) if own.spelling.is_exact)
        return theirs if theirs and not any(c.description for c in places) else places or found

    def _find(self, name: str, without: tuple[str, ...] = ()) -> tuple[Candidate, ...]:
        """The entities of that name, bare or with a qualifier, or else those of similar names."""
        key = " ".join(words_of(name))
        keys = dict.fromkeys([name_key(name), key, f"the {key}", key.removesuffix("s")])
        forms: list[Form] = []
        for spelling in filter(None, keys):
            forms = forms or [
                f for f in self._kb.named(spelling, _NAMESAKES) if f.entity not in without
            ]
        longer = self._kb.qualifying(key, _LONGER) if key else []
        qualified = (f for f in longer if words_of(bare_name(f.text)) == words_of(name))
        forms += [form for form in qualified if form.entity not in without][:_SIMILAR]
        if not forms and key and not name.islower():
            hits = (form for _, form in self._kb.similar(key, 4 * _SIMILAR))
            close = [f for f in hits if f.entity not in without and _is_close(key, f.key)]
            forms = sorted(close, key=lambda form: -fuzz.ratio(key, form.key))[:_SIMILAR]
        nearest = {form.entity: form for form in reversed(forms)}
        return tuple(self._candidate(name, form) for form in reversed(nearest.values()))

    def _candidate(self, name: str, form: Form) -> Candidate:
        """A qualifier that the mention leaves out, as in "Mercury (planet)", describes it."""
        own, description = self._kb.text_of(form.entity)
        parts = _QUALIFIED.fullmatch(form.text)
        if parts and words_of(parts[1]) == words_of(name):
            form = form._replace(text=parts[1], is_name=False)
            description = f"{parts[2] or parts[3]} {description}".strip()
        return Candidate(form.entity, own, description, form.prominence, _spelling(name, form))


def bare_name(name: str) -> str:
    """Without its qualifier: Paris for "Paris, Texas" or "Paris (band)"."""
    return parts[1] if (parts := _QUALIFIED.fullmatch(name)) else name


def _is_close(key: str, other: str) -> bool:
    is_near = fuzz.ratio(key, other) >= 75 and numbers_in(key) == numbers_in(other)
    return is_near or fuzz.token_set_ratio(key, other) == 100


def _spelling(name: str, form: Form) -> Spelling:
    ours, theirs = words_of(name), words_of(form.text)
    shared, key, other = len(set(ours) & set(theirs)), " ".join(ours), " ".join(theirs)
    return Spelling(
        ours == theirs,
        key.removesuffix("s") == other,
        form.is_name,
        5 * max(0.0, fuzz.ratio(key, other) / 100 - 0.7),
        shared / max(1, len(ours)),
        shared / max(1, len(theirs)),
        ours[:1] == theirs[:1],
        ours[-1:] == theirs[-1:],
        len(ours) == 1,
        name.islower() != form.text.islower(),
        form.text.isupper() and not name.isupper(),
    )


def evidence(
    candidates: Sequence[Candidate], ids: list[int], span: tuple[int, int], subwords: Subwords
) -> tuple[list[list[int]], list[list[float]]]:
    """The descriptions' tokens and the features of the candidates for the tokens `ids[span]`."""
    before, after = ids[: span[0]], ids[span[1] :]
    near, far = {*before[-_NEAR:], *after[:_NEAR]}, {*before, *after}
    top, descriptions, rows = max(candidate.prominence for candidate in candidates), [], []
    crowd = math.log(min(len(candidates), _SIMILAR))
    for candidate in candidates:
        tokens, telling = _described(candidate.description, subwords)
        prior, size = math.log((1 + candidate.prominence) / (1 + top)), len(telling) or 1
        shares = len(near.intersection(telling)) / size, len(far.intersection(telling)) / size
        descriptions.append(tokens)
        rows.append([prior, max(prior, -2.0), crowd, *shares, *candidate.spelling])
    return descriptions, rows


@functools.lru_cache(1 << 14)
def _described(description: str, subwords: Subwords) -> tuple[list[int], tuple[int, ...]]:
    """Its first tokens, and the distinct ones among them that say something."""
    tokens = subwords.row(description[:400], DESCRIPTION_TOKENS)
    return tokens, tuple(set(tokens).difference([subwords.pad], subwords.ids_of(_SMALL_WORDS)))
