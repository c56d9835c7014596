"""Every way in which a passage's words match a knowledge base's names, with the evidence."""

import bisect
import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Set
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from bed_jax.candidates.lexicon import Lexicon
from bed_jax.candidates.mentions import FUNCTION_WORDS, MentionFinder
from bed_jax.candidates.spelling import conflict
from factlink_core.kb.entries import MAX_NAME
from factlink_core.kb.names import (
    HOMONYMS,
    Spelling,
    new_id,
    phrases,
    singulars,
    spelling,
    spelt_out,
    valued,
    written_words,
)
from factlink_core.kb.store import Form, KnowledgeBase
from factlink_core.text.literals import find_literals, has_minus, is_minus
from factlink_core.text.passages import Mention, Passage, fold, is_content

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
SIMILAR = 16
"""The most forms taken from BM25 for one mention."""
_EXACT, _SINGULAR, _LEARNT, _BM25, _NEW = range(5)
_CAPITALISED, _SAME_SPELLING, _SAME_CAPITAL, _REST = map(
    FEATURES.index, ("capitalised", "same_spelling", "same_capital", "rest_in_passage")
)
_UNSET = (0,) * (_SAME_CAPITAL - _CAPITALISED)


class Matches(NamedTuple):
    """A row for each entity at each mention."""

    entities: list[str]
    mentions: list[Mention]
    features: Float[np.ndarray, "match feature"]
    new: set[int]
    """The rows whose entity is a name of the text, and not of the knowledge base."""


class _Hits(NamedTuple):
    """The forms that a phrase leads to, with all that does not depend on the passage."""

    entities: tuple[str, ...]
    features: Float[np.ndarray, "form feature"]
    """`same_capital` is for a capitalised mention, and the rest of the passage's are 0."""
    exact: bool
    ends_with_new: bool
    spellings: tuple[tuple[Spelling, tuple[int, ...]], ...]
    """Those that open with the phrase, with their rows. No other can stand at its mention."""
    rests: tuple[tuple[int, tuple[str, ...]], ...]
    """Of the rows whose form has words that the phrase lacks."""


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
        # By whether BM25 is asked, so that cheap phrases push out no dear ones.
        self._hits = [
            functools.lru_cache(maxsize=1 << 15)(functools.partial(self._look_up, search))
            for search in (False, True)
        ]
        self._continues = functools.lru_cache(maxsize=1 << 15)(kb.continues)
        self._openings = {
            phrase[:end]
            for phrase in lexicon.linked
            for end, character in enumerate(phrase)
            if character == " "
        }

    def forget(self) -> None:
        """For when the knowledge base has changed."""
        for cache in (*self._hits, self._continues):
            cache.cache_clear()

    def __call__(self, passage: Passage) -> Matches:
        folded, words = list(map(fold, passage.words)), written_words(passage)
        found = set(self._finder(passage) if passage.names is None else passage.names)
        found = {(start - is_minus(passage, start - 1), end) for start, end in found}
        keys, literals = dict(phrases(passage, self._grows)), dict(find_literals(passage))
        for start, end in sorted(found | literals.keys()):
            keys[start, end] = " ".join(w for w in folded[start:end] if is_content(w))
        signs = {
            number
            for number in range(len(words))
            if words[number] == "-" and is_minus(passage, number)
        }
        hits = {
            mention: hit
            for mention, key in keys.items()
            if 0 < len(key) <= MAX_NAME
            and (
                hit := self._hits[mention in found](
                    key, mention[0] in signs, literals.get(mention, ())
                )
            )
        }
        if not hits:
            return Matches([], [], np.zeros((0, len(FEATURES)), np.float32), set())
        inside_found, inside_exact = _inside(found), _inside(m for m in hits if hits[m].exact)
        present = set(folded) - FUNCTION_WORDS

        features = np.concatenate([hit.features for hit in hits.values()])
        entities, mentions, new = list[str](), list[Mention](), set[int]()
        in_passage, spelt_rows = [], []
        for mention, hit in hits.items():
            start, first = mention[0], len(entities)
            in_passage.append(
                (
                    words[start] != words[start].lower(),
                    start == 0,
                    mention in found,
                    mention in inside_found,
                    mention in inside_exact,
                    math.log1p(start) / 3,
                )
            )
            entities += hit.entities
            mentions += [mention] * len(hit.entities)
            if hit.ends_with_new:
                new.add(len(entities) - 1)
            for name, rows in hit.spellings:
                if spelt := spelt_out(name, words, mention):
                    for row in rows:
                        mentions[first + row] = spelt
                        spelt_rows.append(first + row)
            for row, rest in hit.rests:
                if not present.isdisjoint(rest):
                    features[first + row, _REST] = sum(w in present for w in rest) / len(rest)
        features[spelt_rows, _SAME_SPELLING] = 1
        counts = [len(hit.entities) for hit in hits.values()]
        features[:, _CAPITALISED:_SAME_SPELLING] = np.repeat(in_passage, counts, axis=0)
        features[:, _SAME_CAPITAL] = features[:, _SAME_CAPITAL] == features[:, _CAPITALISED]
        return Matches(entities, mentions, features, new)

    def _grows(self, key: str) -> bool:
        return key in self._openings or self._continues(key)

    def _look_up(
        self, search: bool, key: str, is_negative: bool, literals: tuple[str, ...]
    ) -> _Hits | None:
        linked = self._lexicon.linked.get(key, {})
        groups = [(_EXACT, key), *((_SINGULAR, singular) for singular in singulars(key))]
        groups += [(_LEARNT, name) for name in linked if name != key]
        named = [(kind, self._kb.named(name, HOMONYMS)) for kind, name in groups]
        named += [(_SINGULAR, valued(literal, self._kb)) for literal in literals]
        scored = [(kind, [(1.0, form) for form in forms]) for kind, forms in named if forms]
        if search:
            query = " ".join(word for word in key.split() if word not in FUNCTION_WORDS)
            scored.append((_BM25, self._kb.similar(query, SIMILAR)))

        def fits(form: Form) -> bool:
            return has_minus(form.text) == is_negative and form.entity not in self._hidden

        scored = [(kind, [hit for hit in group if fits(hit[1])]) for kind, group in scored]
        if search and self._adds_new:
            scored.append((_NEW, [(1.0, Form(new_id("-" * is_negative + key), key, key, True, 0))]))
        scored = [(kind, group) for kind, group in scored if group]
        return _described(key, scored, self._lexicon.seen.get(key, 0), linked) if scored else None


def _log_rate(count: int, total: int) -> float:
    return math.log((count + 0.5) / (total + 2)) / 4


def _described(
    key: str, scored: list[tuple[int, list[tuple[float, Form]]]], seen: int, linked: dict[str, int]
) -> _Hits | None:
    """Each entity of the groups once, with its features."""
    words, exact = key.split(), scored[0][0] == _EXACT
    ours = set(words)
    in_training = math.log1p(seen) / 5, _log_rate(sum(linked.values()), seen)
    phrase, unlinked = (math.log(len(words)), exact), _log_rate(0, seen)
    entities: dict[str, int] = {}
    values: list[float] = []
    opening, rests = defaultdict(list), []
    for kind, group in scored:
        kinds = [kind == other for other in (_EXACT, _SINGULAR, _LEARNT, _BM25)]
        by_id = sorted([(len(form.entity), form.entity) for _, form in group])
        most, rivals = max([form.prominence for _, form in group]), math.log(len(group)) / 2
        for rank, (score, (entity, text, name, is_name, prominence)) in enumerate(group):
            if entity in entities:
                continue
            their_words = name.split()
            theirs = set(their_words)
            if kind == _BM25 and conflict(ours, theirs):
                continue
            if name.startswith(key):
                opening[text].append(len(entities))
            if rest := [word for word in their_words if word not in ours]:
                rests.append((len(entities), tuple(rest)))
            entities[entity], shared = kind, len(ours & theirs)
            values += (
                *kinds,
                is_name,
                rivals,
                math.log1p(rank) / 2,
                math.log((1 + most) / (1 + prominence)) / 2,
                math.log1p(bisect.bisect_left(by_id, (len(entity), entity))) / 2,
                1 - score / group[0][0],
                shared / len(ours),
                shared / len(theirs),
                words[0] == their_words[0],
                words[-1] == their_words[-1],
                math.log(len(their_words)),
                *in_training,
                _log_rate(linked[name], seen) if name in linked else unlinked,
                *phrase,
                *_UNSET,
                text[0].isupper(),
                0,
            )
    if not entities:
        return None
    features = np.array(values, np.float32).reshape(len(entities), len(FEATURES))
    is_new = _NEW in entities.values()
    spellings = tuple((spelling(text), tuple(rows)) for text, rows in opening.items())
    return _Hits(tuple(entities), features, exact, is_new, spellings, tuple(rests))


def _inside(mentions: Iterable[Mention]) -> set[Mention]:
    """Every range that one of the mentions holds, and is longer than."""
    return {
        part
        for start, end in mentions
        for part in itertools.combinations(range(start, end + 1), 2)
        if part != (start, end)
    }
