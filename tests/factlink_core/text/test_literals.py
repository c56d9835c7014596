import pytest

from factlink_core.text.literals import find_literals
from factlink_core.text.passages import split_passages


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("May 5, 1913", "1913-05-05"),
        ("18th of November, 1923", "1923-11-18"),
        ("Sept. the 2nd 1995", "1995-09-02"),
        ("1,533", "1533"),
        ("1,533", "1533.0"),
        ("16.860", "16.86"),
        ("1.533", "1.533"),
    ],
)
def test_a_value_is_found_at_its_words(written, value):
    passage = list(split_passages(f"Look here.\n\nIt is {written}, they say."))[-1]
    assert value in {passage.text(*m): found for m, found in find_literals(passage)}[written]


@pytest.mark.parametrize("text", ["A380", "version 1.2.3", "1,5", "Mayor"])
def test_a_part_of_something_else_is_no_value(text):
    assert not list(find_literals(next(split_passages(text))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-5 it was", {"-5": "-5"}),
        ("it fell to \u22121,200.50 (-3)", {"\u22121,200.50": "-1200.5", "-3": "-3"}),
        ("a B-52, in 1914-1918", {"52": "52", "1914": "1914", "1918": "1918"}),
        ("in 1914 -1918, or 3 - 2", {"1914": "1914", "1918": "1918", "3": "3", "2": "2"}),
    ],
)
def test_a_minus_belongs_to_its_number_and_a_dash_does_not(text, expected):
    passage = next(split_passages(text))
    assert {passage.text(*m): found[0] for m, found in find_literals(passage)} == expected
