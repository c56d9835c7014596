import dataclasses

import numpy as np
import pytest

from reader_jax.text.mentions import KINDS, PERSON, REFERENCE, TERM
from reader_jax.training import labels
from reader_jax.training.lessons import Claim

LIFE = "[Ada|a person] was born in [Arden|t place]. [She|a reference] died in [1961|d date]."
ADA, ARDEN, SHE, YEAR = range(4)
BORN, DIED, OTHER = range(3)
COLUMNS = {name: labels.Column(n) for n, name in enumerate(["born", "died", "other"])}
FAINT = pytest.approx(labels._UNSEEN)


class Always:
    """In place of a generator: 1 draws no decoy, and 0 every one."""

    def __init__(self, value):
        self.random = lambda size: np.full(size, value)


@pytest.fixture
def pairs_of(subwords):
    def label(lesson, decoys=False, **columns):
        seen = labels.visible(lesson, subwords.encode(lesson.text), 99, Always(not decoys))
        return labels.pair_labels(seen, COLUMNS | columns, np.array([True, True, False]), 0.25)

    return label


@pytest.fixture
def tags_of(subwords):
    def label(lesson):
        tags = labels.tag_labels(lesson, subwords.encode(lesson.text))
        return [{int(tag): own[tag] for tag in np.flatnonzero(own)} for own in tags]

    return label


def test_where_all_is_marked_each_word_has_one_tag(lesson, tags_of):
    found = tags_of(lesson("[Ada Moss|a person] and [she|a reference] xyz"))
    assert found[:5] == [
        {tag: 1} for tag in (1 + PERSON, 1 + len(KINDS) + PERSON, 0, 1 + REFERENCE, 0)
    ]
    assert found[5:] and not any(found[5:])


def test_what_a_corpus_does_not_mark_is_not_taught_as_outside(lesson, tags_of):
    names_alone = lesson("[Ada|a person] she Arden singer")
    _, she, arden, singer = tags_of(names_alone)
    assert not she and arden[0] == singer[0] == 1 and singer[1 + TERM] == 0.5
    ada, _, arden, singer = tags_of(dataclasses.replace(names_alone, marks_names=False))
    assert ada == {1 + PERSON: 1} and not arden and singer[0] == 1


@pytest.mark.parametrize(("complete", "weight"), [(True, 1), (False, 0.25)])
def test_a_missing_fact_weighs_by_how_complete_the_line_is(lesson, pairs_of, complete, weight):
    found = pairs_of(lesson(LIFE, "a born t", complete=complete))
    assert found.bags == [[(ADA, ARDEN, BORN), (SHE, ARDEN, BORN)]]
    assert found.negatives[ADA, ARDEN].tolist() == [0, weight, FAINT]
    assert found.negatives[ARDEN, ADA].tolist() == [weight, weight, FAINT]


def test_an_aligned_line_says_less_against_a_missing_fact(lesson, pairs_of):
    plain, aligned = (pairs_of(lesson(LIFE, aligned=flag)).negatives for flag in (False, True))
    assert aligned[ADA, ARDEN, BORN] < plain[ADA, ARDEN, BORN] / 2


def test_a_fact_at_one_mention_is_open_at_the_others(lesson, pairs_of):
    claim = Claim(((SHE, YEAR),), ("died",), "triples")
    found = pairs_of(dataclasses.replace(lesson(LIFE, complete=True), claims=[claim]))
    assert found.bags == [[(SHE, YEAR, DIED)]]
    assert found.negatives[[ADA, ARDEN, SHE], YEAR, DIED].tolist() == [0, 1, 0]


@pytest.mark.parametrize(("probability", "elsewhere"), [(0.25, 1), (0.75, 0)])
def test_a_fact_with_a_probability_is_learnt_as_that_score(
    lesson, pairs_of, probability, elsewhere
):
    claim = Claim(((SHE, YEAR),), ("died",), "triples", probability)
    found = pairs_of(dataclasses.replace(lesson(LIFE, complete=True), claims=[claim]))
    assert (
        not found.bags and found.positives.sum() == found.positives[SHE, YEAR, DIED] == probability
    )
    assert found.negatives[[SHE, ADA], YEAR, DIED].tolist() == [1 - probability, elsewhere]


def test_a_sure_label_outweighs_a_probability_and_an_unsure_one_does_not(lesson, pairs_of):
    died, born = (((SHE, YEAR),), ("died",)), (((ADA, ARDEN),), ("born",))
    claims = [Claim(*died, "triples"), Claim(*born, "unsure")]
    claims += [Claim(*fact, "triples", 0.25) for fact in (died, born)]
    found = pairs_of(dataclasses.replace(lesson(LIFE, complete=True), claims=claims))
    assert found.negatives[[SHE, ADA], [YEAR, ARDEN], [DIED, BORN]].tolist() == [0, 0.75]


def test_under_an_inverse_wording_the_ends_swap(lesson, pairs_of):
    found = pairs_of(lesson(LIFE, "a born t", complete=True), born=labels.Column(BORN, True))
    assert found.bags == [[(ARDEN, ADA, BORN), (ARDEN, SHE, BORN)]]
    assert found.negatives[[ADA, ARDEN], [ARDEN, ADA], BORN].tolist() == [1, 0]


def test_a_coarse_label_is_one_bag_of_its_relations(lesson, pairs_of):
    claim = Claim(((ADA, ARDEN),), ("born", "-died"), "triples")
    found = pairs_of(dataclasses.replace(lesson(LIFE, complete=True), claims=[claim]))
    assert found.bags == [[(ADA, ARDEN, BORN), (ARDEN, ADA, DIED)]]
    assert found.negatives[[ADA, ARDEN], [ARDEN, ADA], DIED].tolist() == [1, 0]


def test_an_annotated_part_is_complete_for_its_relations_alone(lesson, pairs_of):
    found = pairs_of(lesson(LIFE, "a died d", annotated=[{"span": [0, 22], "relations": ["born"]}]))
    assert found.negatives[ADA, ARDEN].tolist() == [1, FAINT, FAINT]
    assert found.negatives[SHE, ARDEN, BORN] == FAINT


def test_a_denied_fact_weighs_more_and_an_unsure_one_nothing(lesson, pairs_of):
    found = pairs_of(lesson(LIFE, denied=["a born t"], unsure=["a died d"], complete=True))
    assert not found.bags
    assert found.negatives[ADA, ARDEN, BORN] > found.negatives[ADA, ARDEN, DIED] == 1
    assert found.negatives[ADA, YEAR].tolist() == [1, 0, FAINT]


def test_a_fact_that_is_both_denied_and_stated_is_no_negative(lesson, pairs_of):
    found = pairs_of(lesson(LIFE, "a born t", denied=["a born t"], complete=True))
    assert found.bags and found.negatives[ADA, ARDEN, BORN] == 0


def test_antecedents_are_earlier_and_a_value_is_neither_one_nor_a_head(lesson, pairs_of):
    found = pairs_of(lesson(LIFE, "d born a"))
    assert found.same.tolist() == [[0, 0, 0, 0], [-1, 0, 0, 0], [1, -1, 0, 0], [0, 0, 0, 0]]
    assert not found.is_pair[YEAR].any() and not found.bags


def test_a_mention_of_no_known_entity_teaches_little(lesson, pairs_of):
    found = pairs_of(lesson(LIFE.replace("She|a", "She|"), complete=True))
    assert not found.same[SHE].any() and found.negatives[SHE, ARDEN, BORN] == FAINT


def test_a_decoy_is_a_sure_negative_only_in_a_complete_line(lesson, pairs_of):
    marked = "[She|a reference] was the singer"
    assert pairs_of(lesson(marked, complete=True), decoys=True).negatives[0, 1, BORN] == 1
    assert pairs_of(lesson(marked), decoys=True).negatives[0, 1, BORN] == FAINT


def test_a_cut_keeps_the_facts_whose_ends_it_holds(lesson, subwords):
    own = lesson(LIFE, "a born t", "a died d")
    tokens = subwords.encode(own.text, own.text.index("She"))
    seen = labels.visible(own, tokens, 99, Always(1))
    assert [own.text[tokens.starts[a] : tokens.ends[b - 1]] for a, b in seen.ranges] == [
        "She",
        "1961",
    ]
    assert seen.lesson.claims == [(((0, 1),), ("died",), "triples", None)]


@pytest.mark.parametrize("room", [18, 14])
def test_a_row_keeps_its_facts_and_the_weight_of_its_negatives(lesson, pairs_of, room):
    texts = [pairs_of(lesson(LIFE, fact, complete=True)) for fact in ("a born t", "a born t")]
    pairs, negatives, _, cells, bags, _ = labels.row_labels(
        texts, labels.Sizes(8, room, 6, 0), len(COLUMNS), np.random.default_rng(0)
    )
    facts = [(*pairs[cell // 3, :2], cell % 3) for cell in cells[:4]]
    assert facts == [(0, 1, BORN), (2, 1, BORN), (4, 5, BORN), (6, 5, BORN)]
    assert bags.tolist() == [1, 1, 2, 2, 0, 0]
    assert (pairs[:, 0] // 4 == pairs[:, 1] // 4).all()
    assert negatives[:, DIED].sum() == pytest.approx(18)


def test_a_sampled_wrong_antecedent_weighs_for_those_left_out(lesson, pairs_of):
    text = pairs_of(lesson(" ".join(f"[Ada|{n % 9} person]" for n in range(10))))
    *_, same = labels.row_labels([text], labels.Sizes(10, 45, 1, 0), 3, np.random.default_rng(0))
    assert sorted(set(same.tolist())) == pytest.approx([-89 / 44, 0, 1])
