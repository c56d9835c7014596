import pytest

from bed_jax.candidates.lexicon import Lexicon
from bed_jax.candidates.matching import FEATURES, Matcher
from bed_jax.candidates.mentions import capitalised_mentions
from bed_jax.candidates.ranked import RankedFinder
from bed_jax.candidates.short_names import ShortNames
from factlink_core.kb.build import open_kb
from factlink_core.text.passages import split_passages

OBAMA = {"id": "o", "name": "Barack Obama", "aliases": ["Obama", "Barack Hussein Obama"]}
NAMES = ["Marie Curie", "Pierre Curie", "Bank of Ruritania", "George Washington", "Washington"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Marie Curie spoke. Then came Curie.", {"Marie Curie"}),
        ("Marie Curie met Pierre Curie. Then came Curie.", {"Marie Curie", "Pierre Curie"}),
        ("It was Odile Curie. Then came Curie.", {"Odile Curie"}),
        ("It rained. Then came Curie.", {"Marie Curie", "Pierre Curie", "Curie"}),
        ("Marie Curie spoke. Then came Pierre Curie.", {"Pierre Curie"}),
        ("George Washington spoke. Then came Washington.", {"George Washington", "Washington"}),
    ],
)
def test_a_short_name_goes_to_the_full_names_before_it(jsonl, text, expected):
    assert last_candidates(jsonl, text) == expected


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("Barack Obama spoke. Barack Hussein Obama left.", ["Barack Obama"]),
        ("It was Senator Obama.", ["Barack Obama", "Senator Obama"]),
    ],
)
def test_an_alias_stays_a_candidate_once(jsonl, before, expected):
    assert last_candidates(jsonl, f"{before} Then came Obama.", sorted) == expected


def test_a_name_with_of_does_not_take_over_its_last_word(jsonl):
    after, alone = "Bank of Ruritania failed. Then came Ruritania.", "Then came Ruritania."
    assert last_candidates(jsonl, after) == last_candidates(jsonl, alone) >= {"Ruritania"}


def last_candidates(jsonl, text, collect=set):
    kb = open_kb(jsonl("e.jsonl", [OBAMA, *({"id": name, "name": name} for name in NAMES)]))
    matcher = Matcher(kb, Lexicon({}, {}), capitalised_mentions, adds_new=True)
    finder = RankedFinder(
        kb, matcher, lambda features: features[:, FEATURES.index("exact")], limit=9, repeats=True
    )
    names = ShortNames(9)
    *_, last = (names.resolve(passage, finder(passage)) for passage in split_passages(text))
    rows = zip(last.entities, last.mentions, strict=True)
    return collect(entity.name for entity, (start, _) in rows if start == 2)
