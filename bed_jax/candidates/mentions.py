"""Mention finders: the spans of a passage that BM25 is asked about."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any, Literal

from factlink_core.errors import FactlinkError
from factlink_core.extras import import_extra
from factlink_core.text.passages import Mention, Passage, is_content, split_words

MentionFinder = Callable[[Passage], list[Mention]]

_LINKS = frozenset(
    split_words(
        "of the and for in on at to a de del della der den di du da do dos des la le les el al "
        "van von y und bin ibn s - ' \u2019 . & : / !"
    )
)
"""What may stand between two capitalised parts of one name."""
FUNCTION_WORDS = frozenset(
    split_words(
        "a about after also although an and are as at be been before both but by during for from "
        "had has have he her his however i if in into is it its of on one or s she since some that "
        "the their there these they this those to under was we were when where which while who with"
    )
)


def make_finder(name: Literal["capitals", "words", "stanza"]) -> MentionFinder:
    if name == "stanza":
        return functools.partial(stanza_mentions, _stanza_pipeline())
    return capitalised_mentions if name == "capitals" else word_mentions


def capitalised_mentions(passage: Passage) -> list[Mention]:
    """Runs of capitalised words, each alone and joined to the next ones over "of", "de" or "-"."""
    words = passage.words
    runs = list(_runs([word != word.lower() or word[0].isdigit() for word in words]))
    mentions = []
    for first, (start, _) in enumerate(runs):
        for last in range(first, min(first + 4, len(runs))):
            gap = words[runs[last - 1][1] : runs[last][0]] if last > first else ()
            if len(gap) > 2 or not _LINKS.issuperset(gap):
                break
            mentions.append((start, runs[last][1]))
    trimmed = (_trim(words, mention) for mention in mentions)
    return [(a, b) for a, b in dict.fromkeys(trimmed) if not all(map(str.isdigit, words[a:b]))]


def word_mentions(passage: Passage) -> list[Mention]:
    """Those, and what may be a noun: each other word but a function word, alone and in its run."""
    may_be_noun = [
        word[0].isalpha() and word == word.lower() and word not in FUNCTION_WORDS
        for word in passage.words
    ]
    alone = [(number, number + 1) for number, flag in enumerate(may_be_noun) if flag]
    return sorted({*capitalised_mentions(passage), *_runs(may_be_noun), *alone})


def stanza_mentions(pipeline: Callable[[str], Any], passage: Passage) -> list[Mention]:
    """The paper's finder: Stanza's named entities, and its runs of nouns and of proper nouns."""
    offset = passage.spans[0][0]
    document = pipeline(passage.text(0, len(passage.words)))
    spans = [(entity.start_char, entity.end_char) for entity in document.ents]
    for sentence, tag in itertools.product(document.sentences, ("PROPN", "NOUN")):
        tokens = sentence.tokens
        for start, end in _runs([token.words[0].upos == tag for token in tokens]):
            spans.append((tokens[start].start_char, tokens[end - 1].end_char))
    located = (passage.locate((start + offset, end + offset)) for start, end in spans)
    return sorted({m for m in located if m and any(map(is_content, passage.words[slice(*m)]))})


def _stanza_pipeline() -> Callable[[str], Any]:
    stanza = import_extra("stanza", "stanza", "mention_finder=stanza")
    try:
        return stanza.Pipeline(
            "en",
            processors="tokenize,mwt,pos,ner",
            download_method=None,
            use_gpu=False,
            verbose=False,
        )
    except FileNotFoundError as error:
        raise FactlinkError(
            "mention_finder=stanza needs Stanza's English model. Run: "
            "python -c \"import stanza; stanza.download('en')\""
        ) from error


def _runs(flags: list[bool]) -> Iterator[Mention]:
    start = 0
    for flag, group in itertools.groupby(flags):
        end = start + len(list(group))
        if flag:
            yield start, end
        start = end


def _trim(words: tuple[str, ...], mention: Mention) -> Mention:
    """Leaves out a first word that has its capital only because it opens the sentence."""
    start, end = mention
    if start == 0 and words[0].lower() in FUNCTION_WORDS:
        start = 1
        while start < end and words[start] in _LINKS:
            start += 1
    return start, end
