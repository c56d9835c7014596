import pytest

from factlink_core.kb.build import open_kb
from factlink_core.kb.names import find_mentions, find_names

NAMES = ["New York", "York", "William", "bus", "buses", "tram", "1913-05-05", "1533", "-5", "5"]


@pytest.fixture
def kb(jsonl):
    return open_kb(jsonl("e.jsonl", [{"id": name, "name": name} for name in NAMES]))


def test_every_match_is_found_once_with_its_kind(kb):
    text = "😀 York has trams, 5.7 or 7.5. On May the 5th, 1913, new york had 1533 at -5."
    found = [(text[slice(*n.span)], n.form.entity, n.match) for n in find_names(text, kb)]
    assert found == [
        ("York", "York", "exact"),
        ("trams", "tram", "plural"),
        ("new york", "New York", "exact"),
        ("york", "York", "exact"),
        ("1533", "1533", "exact"),
        ("-5", "-5", "exact"),
        ("May the 5th, 1913", "1913-05-05", "value"),
    ]


def test_a_name_in_two_windows_of_a_long_sentence_is_found_once(kb):
    assert [name.span for name in find_names("so " * 100 + "York" + " so" * 100, kb)] == [
        (300, 304)
    ]


def test_only_sure_matches_are_mentions(kb):
    text = "Williams took trams and buses from New York to york."
    found = {text[slice(*span)]: ids for span, ids in find_mentions(text, kb).items()}
    assert found == {"trams": ["tram"], "buses": ["buses"], "New York": ["New York"]}


def test_a_name_keeps_its_outer_marks_where_the_text_has_them(jsonl):
    kb = open_kb(jsonl("e.jsonl", [{"id": "a", "name": "Yahoo!"}, {"id": "b", "name": "Yahoo"}]))
    assert find_mentions("Yahoo! or Yahoo", kb) == {(0, 6): ["a"], (10, 15): ["a", "b"]}


def test_an_update_is_seen_by_the_next_look_up(kb, jsonl, command):
    assert not find_mentions("Old Sarum", kb)
    command("kb", "add", kb.path, jsonl("more.jsonl", [{"id": "s", "name": "Old Sarum"}]))
    assert find_mentions("Old Sarum", kb) == {(0, 9): ["s"]}
