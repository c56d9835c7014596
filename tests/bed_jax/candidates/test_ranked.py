import dataclasses
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bed_jax.candidates.lexicon import Lexicon
from bed_jax.candidates.matching import FEATURES, Matcher
from bed_jax.candidates.mentions import capitalised_mentions
from bed_jax.candidates.ranked import RankedFinder
from factlink_core.corpus.documents import Document, Triple
from factlink_core.kb.build import open_kb
from factlink_core.kb.names import find_mentions
from factlink_core.text.passages import split_passages

NAMES = ["Yahoo!", "C++", "İstanbul", "Aleksandr Lyapunov", "saxophone", "biological database"]
PIECES = ["Yahoo!", "C++", "ISTANBUL", "saxophones", "5 May 1913", "1,533", "\u22125", "5"]


@pytest.fixture(scope="module")
def varied_kb(tmp_path_factory):
    names = [*NAMES, "1913-05-05", "1913", "1533.0", "-5", "5"]
    path = tmp_path_factory.mktemp("varied") / "e.jsonl"
    path.write_text("".join(json.dumps({"id": name, "name": name}) + "\n" for name in names))
    return open_kb(path)


@pytest.fixture
def kb(jsonl):
    entities = [{"id": f"id{i}", "name": name} for i, name in enumerate(NAMES)]
    return open_kb(jsonl("e.jsonl", [*entities, {"id": "us", "name": "USA", "aliases": ["U.S."]}]))


def find(kb, text, lexicon=None, limit=64, repeats=True, min_odds=0):
    def ranker(features):
        return features[:, FEATURES.index("exact")]

    matcher = Matcher(kb, lexicon or Lexicon({}, {}), capitalised_mentions)
    passage = next(split_passages(text))
    finder = RankedFinder(kb, matcher, ranker, limit=limit, repeats=repeats, min_odds=min_odds)
    found = finder(passage)
    return [(e.name, passage.text(*m)) for e, m in zip(found.entities, found.mentions, strict=True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("they left the U.S. early", ("USA", "U.S.")),
        ("😀 written in C++ only", ("C++", "C++")),
        ("at Yahoo! and elsewhere", ("Yahoo!", "Yahoo!")),
        ("from ISTANBUL", ("İstanbul", "ISTANBUL")),
        ("from I\u0307stanbul", ("İstanbul", "I\u0307stanbul")),
        ("two biological databases", ("biological database", "biological databases")),
        ("as Alexandr Lyapunov showed", ("Aleksandr Lyapunov", "Alexandr Lyapunov")),
        ("as Lyapunov showed", ("Aleksandr Lyapunov", "Lyapunov")),
    ],
)
def test_a_name_is_found_with_its_exact_mention(kb, text, expected):
    assert find(kb, text) == [expected]


@pytest.mark.parametrize(
    "text", ["nothing here", "as Aleksandr Pushkin wrote", "as Bo Lyapunov did"]
)
def test_a_text_with_no_name_or_with_a_lookalike_has_no_candidate(kb, text):
    assert find(kb, text) == []


def test_the_limit_keeps_the_best_and_repeats_can_be_left_out(kb):
    text = "so Lyapunov left the USA for the USA"
    assert [name for name, _ in find(kb, text, limit=2)] == ["USA", "USA"]
    assert [name for name, _ in find(kb, text, repeats=False)] == ["USA", "Aleksandr Lyapunov"]


@pytest.mark.parametrize(("min_odds", "count"), [(1, 2), (2, 1), (3, 0)])
def test_a_match_under_the_lowest_odds_is_no_candidate(kb, min_odds, count):
    names = [name for name, _ in find(kb, "so Lyapunov left the USA", min_odds=min_odds)]
    assert names == ["USA", "Aleksandr Lyapunov"][:count]


def test_a_learnt_phrase_carries_over_to_other_ids(kb, jsonl):
    triple = Triple("id3", "plays", "id4", (0, 8), (14, 24))
    lexicon = Lexicon.learn([(Document(0, "Lyapunov is a sax player", (triple,)), kb)] * 8)
    assert "id4" not in str(dataclasses.asdict(lexicon))
    other = open_kb(jsonl("other.jsonl", [{"id": "x", "name": "Saxophone"}]))
    assert find(other, "a sax player", lexicon) == [("Saxophone", "sax player")]
    assert find(other, "a sax player") == []


def test_dates_and_numbers_match_by_value(jsonl):
    names = ["1913-05-05", "1533.0", "120.0 (inches)", "1.533", "120-0"]
    kb = open_kb(jsonl("v.jsonl", [{"id": name, "name": name} for name in names]))
    found = find(kb, "on 5 May 1913 it was 1533 long and 120 inches wide")
    assert set(found) == {(names[0], "5 May 1913"), (names[1], "1533"), (names[2], "120")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("it was -5 there", [("-5", "-5")]),
        ("it was \u22125 there", [("-5", "\u22125")]),
        ("it was 5 there", [("5", "5")]),
        ("it was -7 or 8 there", []),
        ("it was -5 C there", [("-5", "-5")]),
    ],
)
def test_a_number_is_not_its_negative(jsonl, text, expected):
    names = ["5", "-5", "7", "-8", "5 C"]
    kb = open_kb(jsonl("v.jsonl", [{"id": name, "name": name} for name in names]))
    assert find(kb, text) == expected


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6))
def test_each_mention_that_label_finds_is_a_candidate_at_the_same_words(varied_kb, pieces):
    text = "So " + " and ".join(pieces)
    mentions, candidates = find_mentions(text, varied_kb), find(varied_kb, text)
    assert [text[slice(*span)] for span in mentions] == pieces
    for span, entities in mentions.items():
        assert {(entity, text[slice(*span)]) for entity in entities} <= set(candidates)
