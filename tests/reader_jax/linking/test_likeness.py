import pytest
from hypothesis import given
from hypothesis import strategies as st

from reader_jax.linking.likeness import ACRONYM, EQUAL, PART, UNLIKE, likeness, likenesses, words_of


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Zoë Moss", "ZOE  MOSS", EQUAL),
        ("the Arden Trust", "Arden Trust", EQUAL),
        ("Moss", "Ada Moss", PART),
        ("Ada Moss", "Ada J. Moss", PART),
        ("WHO", "World Health Organization", ACRONYM),
        ("U.S.", "the United States", ACRONYM),
        ("BoE", "Bank of England", ACRONYM),
        ("FBI", "Federal Bureau of Investigation", ACRONYM),
        ("Ada Moss", "Bo Moss", UNLIKE),
        ("Moss", "Mossley", UNLIKE),
        ("A", "Arden", UNLIKE),
    ],
)
def test_how_two_names_are_alike(one, other, expected):
    assert likenesses([one, other]).tolist() == [[UNLIKE, expected], [expected, UNLIKE]]


WORDS = st.sampled_from(["Ada", "Moss", "AM", "A", "M", "of", "the", "AoM", "Brill"])


@given(st.lists(st.lists(WORDS, min_size=1, max_size=3).map(" ".join), max_size=8))
def test_the_table_equals_comparing_each_pair(names):
    table, words = likenesses(names), list(map(words_of, names))
    for later, own in enumerate(words):
        assert table[later, :later].tolist() == [likeness(own, other) for other in words[:later]]
