"""Every way in which a passage's words match a knowledge base's names, with the evidence."""

import dataclasses
import difflib
import functools
import math
import unicodedata
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from bed_jax.lexicon import Lexicon
from bed_jax.literals import find_literals
from bed_jax.mentions import FUNCTION_WORDS, Mention, MentionFinder
from factlink_core.kb import Form, KnowledgeBase
from factlink_core.text import Passage, fold, is_content, name_key, split_words

FEATURES = (
    # How the form was found.
    *("exact", "singular", "learnt", "bm25", "is_name"),
    # The entity among those found in the same way. These are relative, so that a knowledge
    # base with no aliases looks no worse than one with many.
    *("rivals", "rank", "prominence_behind", "id_rank", "bm25_behind"),
    # The form against the phrase.
    *("phrase_covered", "form_covered", "same_first_word", "same_last_word", "form_words"),
    # The phrase in the training text.
    *("seen", "linked", "linked_to_name", "phrase_words", "phrase_is_a_form"),
    # The mention in its passage.
    *("capitalised", "opens", "found", "inside_found", "inside_exact", "position"),
    # The form against the passage.
    *("same_spelling", "same_capital", "rest_in_passage"),
)
HOMONYMS = 64
"""The most entities taken for one name."""
SIMILAR = 16
"""The most forms taken from BM25 for one mention."""
_EXACT, _SINGULAR, _LEARNT, _BM25, _NEW = range(5)


class Match(NamedTuple):
    entity: str
    mention: Mention
    is_new: bool


@dataclasses.dataclass(frozen=True, slots=True)
class _Hits:
    """The forms that a phrase leads to, with the features that do not depend on the passage."""

    forms: tuple[Form, ...]
    features: Float[np.ndarray, "form feature"]
    exact: bool
    new: Form | None


class Matcher:
    """Looks up each n-gram among the names, and asks BM25 about each span of the finder."""

    def __init__(
        self,
        kb: KnowledgeBase,
        lexicon: Lexicon,
        finder: MentionFinder,
        hidden: Set[str] = frozenset(),
        adds_new: bool = False,
    ) -> None:
        """No `hidden` entity is found. With `adds_new`, each span also matches a new entity."""
        self._kb, self._lexicon, self._finder = kb, lexicon, finder
        self._hidden, self._adds_new = hidden, adds_new
        self._hits = functools.lru_cache(maxsize=1 << 15)(self._look_up)
        self._continues = functools.lru_cache(maxsize=1 << 15)(kb.continues)
        self._openings = {
            phrase[:end]
            for phrase in lexicon.linked
            for end, character in enumerate(phrase)
            if character == " "
        }

    def forget(self) -> None:
        """For when the knowledge base has changed."""
        self._hits.cache_clear()
        self._continues.cache_clear()

    def __call__(self, passage: Passage) -> tuple[list[Match], Float[np.ndarray, "match feature"]]:
        words = passage.words
        folded = [fold(word) for word in words]
        found = set(self._finder(passage))
        phrases = dict(self._ngrams(passage, folded))
        literals = dict(find_literals(passage))
        for start, end in sorted(found | literals.keys()):
            phrases[start, end] = " ".join(w for w in folded[start:end] if is_content(w))
        hits = {
            mention: hit
            for mention, key in phrases.items()
            if key and (hit := self._hits(key, mention in found, literals.get(mention, ())))
        }
        exact = [mention for mention, hit in hits.items() if hit.exact]
        present = set(folded) - FUNCTION_WORDS

        matches, blocks, rows = [], [], []
        for mention, hit in hits.items():
            start, end = mention
            capitalised = words[start] != words[start].lower()
            in_passage = (
                capitalised,
                start == 0,
                mention in found,
                _is_inside(mention, found),
                _is_inside(mention, exact),
                math.log1p(start) / 3,
            )
            own = set(folded[start:end])
            blocks.append(hit.features)
            for form in hit.forms:
                spelt = _spelt_out(form, passage, mention)
                rest = [word for word in form.key.split() if word not in own]
                matches.append(Match(form.entity, spelt or mention, form is hit.new))
                rows.append(
                    (
                        *in_passage,
                        spelt is not None,
                        capitalised == form.text[0].isupper(),
                        sum(word in present for word in rest) / len(rest) if rest else 0,
                    )
                )
        if not matches:
            return [], np.zeros((0, len(FEATURES)), np.float32)
        return matches, np.hstack([np.concatenate(blocks), np.array(rows, np.float32)])

    def _ngrams(self, passage: Passage, folded: list[str]) -> Iterator[tuple[Mention, str]]:
        """The n-grams that may be names. One grows only while a name starts with it."""
        content = [i for i, word in enumerate(passage.words) if is_content(word)]
        for first, start in enumerate(content):
            key = ""
            for last in content[first:]:
                key = f"{key} {folded[last]}" if key else folded[last]
                yield (start, last + 1), key
                if key not in self._openings and not self._continues(key):
                    break

    def _look_up(self, key: str, search: bool, literals: tuple[str, ...]) -> _Hits | None:
        linked = self._lexicon.linked.get(key, {})
        groups = [(_EXACT, key), *((_SINGULAR, singular) for singular in _singulars(key))]
        groups += [(_LEARNT, name) for name in linked if name != key]
        named = [(kind, self._kb.named(name, HOMONYMS)) for kind, name in groups]
        named += [(_SINGULAR, self._valued(literal)) for literal in literals]
        scored = [(kind, [(1.0, form) for form in forms]) for kind, forms in named]
        if search:
            query = " ".join(word for word in key.split() if word not in FUNCTION_WORDS)
            scored.append((_BM25, self._kb.similar(query, SIMILAR)))
        if self._hidden:
            scored = [(k, [s for s in g if s[1].entity not in self._hidden]) for k, g in scored]
        new = Form(new_id(key), key, key, True, 0) if search and self._adds_new else None
        if new:
            scored.append((_NEW, [(1.0, new)]))
        if not any(group for _, group in scored):
            return None

        words, exact = key.split(), bool(scored[0][1])
        seen = self._lexicon.seen.get(key, 0)
        forms: dict[str, Form] = {}
        rows = []
        for kind, group in scored:
            by_id = sorted((len(form.entity), form.entity) for _, form in group)
            most = max((form.prominence for _, form in group), default=0)
            for rank, (score, form) in enumerate(group):
                theirs = form.key.split()
                if form.entity in forms or (kind == _BM25 and _conflict(words, theirs)):
                    continue
                forms[form.entity] = form
                shared = len(set(words).intersection(theirs))
                rows.append(
                    (
                        *(kind == other for other in (_EXACT, _SINGULAR, _LEARNT, _BM25)),
                        form.is_name,
                        math.log(len(group)) / 2,
                        math.log1p(rank) / 2,
                        math.log((1 + most) / (1 + form.prominence)) / 2,
                        math.log1p(by_id.index((len(form.entity), form.entity))) / 2,
                        1 - score / group[0][0],
                        shared / len(set(words)),
                        shared / len(set(theirs)),
                        words[0] == theirs[0],
                        words[-1] == theirs[-1],
                        math.log(len(theirs)),
                        math.log1p(seen) / 5,
                        _log_rate(sum(linked.values()), seen),
                        _log_rate(linked.get(form.key, 0), seen),
                        math.log(len(words)),
                        exact,
                    )
                )
        if not rows:
            return None
        return _Hits(tuple(forms.values()), np.array(rows, np.float32), exact, new)

    def _valued(self, literal: str) -> list[Form]:
        """The forms that are this value. A decimal may have a unit, as "120.0 (inches)" has."""
        key = name_key(literal)
        forms = self._kb.named(key, HOMONYMS)
        if "." in literal:
            forms += self._kb.continuing(key, SIMILAR)
        return [form for form in forms if form.text.partition(" ")[0] == literal]


def new_id(key: str) -> str:
    """The id of a name that the knowledge base lacks. It depends on the name's key alone."""
    return "new:" + key.replace(" ", "_")


def _log_rate(count: int, total: int) -> float:
    return math.log((count + 0.5) / (total + 2)) / 4


def _conflict(ours: list[str], theirs: list[str]) -> bool:
    """Whether each has a word that the other lacks, as "John Moss" and "John Lennon" have.

    An initial, or another ending or spelling of a word, counts as that word.
    """

    def has_own_word(words: list[str], others: list[str]) -> bool:
        own = set(words).difference(others, FUNCTION_WORDS)
        rest = set(others).difference(words)
        return any(not any(_alike(word, other) for other in rest) for word in own)

    return has_own_word(ours, theirs) and has_own_word(theirs, ours)


def _alike(first: str, second: str) -> bool:
    if first.startswith(second) or second.startswith(first):
        return True
    is_long = min(len(first), len(second)) > 4 and first[0] == second[0]
    return is_long and difflib.SequenceMatcher(None, first, second).ratio() >= 0.8


def _singulars(key: str) -> list[str]:
    endings = ("s", ""), ("es", ""), ("ies", "y")
    return [key.removesuffix(old) + new for old, new in endings if key[3:].endswith(old)]


def _is_inside(mention: Mention, others: Iterable[Mention]) -> bool:
    return any(a <= mention[0] and mention[1] <= b and (a, b) != mention for a, b in others)


def _spelt_out(form: Form, passage: Passage, mention: Mention) -> Mention | None:
    """The mention with the form's outer punctuation, as in "Yahoo!", if it is spelt the same."""
    before, spelling = _spelling(form.text)
    start = mention[0] - before
    end = start + len(spelling)
    if start < 0 or not mention[1] <= end <= len(passage.words):
        return None
    return (start, end) if tuple(map(_canonical, passage.words[start:end])) == spelling else None


@functools.lru_cache(maxsize=1 << 16)
def _spelling(name: str) -> tuple[int, tuple[str, ...]]:
    """How many marks stand before the name's first word, and all its words."""
    words = split_words(name)
    before = next((i for i, word in enumerate(words) if is_content(word)), 0)
    return before, tuple(map(_canonical, words))


@functools.lru_cache(maxsize=1 << 16)
def _canonical(word: str) -> str:
    return unicodedata.normalize("NFC", word) if is_content(word) else fold(word)
