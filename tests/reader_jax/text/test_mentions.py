import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reader_jax.text import mentions
from reader_jax.text.mentions import KINDS, PERSON, PLACE, TAGS, TERM, Tagged, decode, fits_tail


def tagged(letters, sure=0.999, kind=PERSON):
    """Each word has this chance of its tag, of O, B and I. The other two share the rest."""
    columns = {"O": 0, "B": 1 + kind, "I": 1 + len(KINDS) + kind}
    chances = np.zeros((len(letters), TAGS))
    chances[:, list(columns.values())] = (1 - sure) / 2
    chances[np.arange(len(letters)), [columns[letter] for letter in letters]] = sure
    return chances


@pytest.mark.parametrize(
    ("letters", "ranges"),
    [("BIOB", [(0, 2), (3, 4)]), ("BBI", [(0, 1), (1, 3)]), ("OII", [(1, 3)]), ("O", []), ("", [])],
)
def test_with_no_knowledge_base_the_tags_decide(letters, ranges):
    assert decode(tagged(letters)) == [Tagged(*own, PERSON) for own in ranges]


def test_a_word_of_doubtful_kind_is_still_a_mention():
    chances = np.zeros((1, TAGS))
    chances[0, [0, 1 + PERSON, 1 + PLACE]] = 0.4, 0.25, 0.35
    assert decode(chances) == [Tagged(0, 1, PLACE)]


@pytest.mark.parametrize(
    ("letters", "known", "if_unsure", "if_sure"),
    [
        ("BIO", (0, 3), [(0, 3)], [(0, 2)]),
        ("BBO", (0, 2), [(0, 2)], [(0, 1), (1, 2)]),
        ("BIIO", (0, 2), [(0, 2)], [(0, 3)]),
    ],
)
def test_a_known_name_wins_only_where_the_tagger_nearly_chose_it(
    letters, known, if_unsure, if_sure
):
    for sure, expected in (0.7, if_unsure), (0.999, if_sure):
        assert [m[:2] for m in decode(tagged(letters, sure), [known])] == expected


def test_a_known_name_where_the_tagger_has_none_is_a_quiet_term():
    found = decode(tagged("OBOOO"), [(0, 1), (3, 5)])
    assert found == [Tagged(0, 1, TERM, True), Tagged(1, 2, PERSON), Tagged(3, 5, TERM, True)]


def test_a_town_and_its_state_stay_two_though_the_kb_has_them_as_one():
    assert [m[:2] for m in decode(tagged("BOB", 0.6), [(0, 3), (0, 1)])] == [(0, 1), (2, 3)]


@given(st.integers(0, 999), st.lists(st.tuples(st.integers(0, 8), st.integers(1, 4)), max_size=6))
def test_mentions_are_in_order_and_never_overlap(seed, known):
    chances = np.random.default_rng(seed).dirichlet([2] + [0.1] * (TAGS - 1), 12)
    found = decode(chances, [(start, start + length) for start, length in known])
    assert all(0 <= m.start < m.end <= 12 for m in found)
    assert all(one.end <= other.start for one, other in itertools.pairwise(found))


def test_a_tail_is_of_its_relations_type():
    kinds = PERSON, TERM, mentions.DATE, mentions.QUANTITY
    fitting = {t: [k for k in kinds if fits_tail(t, k)] for t in ("", "entity", "date")}
    assert fitting == {"": list(kinds), "entity": [PERSON, TERM], "date": [mentions.DATE]}
