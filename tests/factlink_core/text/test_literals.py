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
