import numpy as np
import pytest

from reader_jax.linking.candidates import Candidate, Spelling
from reader_jax.linking.entities import Entities, Mention, best_link
from reader_jax.text.mentions import ORGANIZATION, PERSON, PLACE, REFERENCE, TERM


def candidate(id_):
    return Candidate(id_, id_, "", 0, Spelling(*[True] * len(Spelling._fields)))


class Text:
    """Feeds mentions to `Entities`, with the scores that a network would give."""

    def __init__(self):
        self.entities, self.window = Entities(), []

    def add(self, words, kind=PERSON, same=(), links=(), vector=(0, 0), is_quiet=False):
        """`same` has logits by earlier mention, and `links` by id. Other mentions get -9."""
        mention, links = Mention((0, 1), words, kind, 0, is_quiet), dict(links)
        earlier = [(other, dict(same).get(other, -9.0)) for other in self.window]
        vote = tuple(map(candidate, links)), np.array(list(links.values()), float)
        self.entities.add(mention, earlier, (np.array(vector, float),) * 2, vote if links else None)
        self.window.append(mention)
        return mention


@pytest.fixture
def text():
    return Text()


def test_a_pronoun_joins_the_entity_whose_mentions_are_likeliest_together(text):
    ada, di, again = text.add("Ada Moss"), text.add("Di Marsh"), text.add("Ada Moss")
    assert text.add("she", REFERENCE, {ada: 2, di: 2.5, again: 2}).entity is ada.entity


def test_a_pronoun_with_no_likely_antecedent_is_named_by_a_later_mention(text):
    ada, she = text.add("Ada Moss"), text.add("she", REFERENCE)
    assert she.entity is not ada.entity and not she.entity.name
    assert text.add("Di Marsh", same={she: 1}).entity is she.entity
    assert she.entity.main.words == "Di Marsh"


def test_a_surname_goes_to_the_person_that_the_network_picks(text):
    ada = text.add("Ada Moss")
    bo = text.add("Bo Moss", same={ada: 0.5})
    assert bo.entity is not ada.entity
    assert text.add("Moss", same={ada: 3}).entity is ada.entity
    assert text.add("Moss", same={bo: 3}).entity is bo.entity


def test_unlike_names_need_more_evidence_than_like_ones(text):
    trust = text.add("Arden Trust", ORGANIZATION)
    assert text.add("AT", ORGANIZATION, {trust: -1}).entity is trust.entity
    assert text.add("Brill", ORGANIZATION, {trust: 1}).entity is not trust.entity
    assert text.add("Corby", ORGANIZATION, {trust: 3}).entity is trust.entity


def test_two_names_that_the_kb_tells_apart_stay_apart(text):
    parent = text.add("Arden Trust", ORGANIZATION, links={"parent": 5})
    child = text.add("Arden Trust Europe", ORGANIZATION, {parent: 5}, {"child": 5})
    assert child.entity is not parent.entity


@pytest.mark.parametrize(
    ("name", "short", "kinds", "joins"),
    [
        ("Ada Moss", "ADA MOSS", (PERSON, PERSON), True),
        ("Ada Moss", "Moss", (PERSON, PERSON), True),
        ("World Health Organization", "W.H.O.", (ORGANIZATION, ORGANIZATION), True),
        ("Arden Trust", "Arden", (ORGANIZATION, ORGANIZATION), True),
        ("Arden Trust", "Arden", (ORGANIZATION, PLACE), False),
        ("Arden Trust", "Trust", (ORGANIZATION, ORGANIZATION), False),
        ("New York", "York", (PLACE, PLACE), False),
    ],
)
def test_beyond_the_window_names_join_by_their_words(text, name, short, kinds, joins):
    full = text.add(name, kinds[0])
    text.window.clear()
    assert (text.add(short, kinds[1]).entity is full.entity) == joins


def test_a_reference_reaches_beyond_the_window_to_what_it_seeks(text):
    ada = text.add("Ada Moss", vector=(2, 0))
    trust = text.add("Arden Trust", ORGANIZATION, vector=(0, 2))
    for vector, expected in ((2, 0), ada), ((0, 2), trust):
        text.window.clear()
        assert text.add("it", REFERENCE, vector=vector).entity is expected.entity
    assert not text.add("it", REFERENCE, vector=(-2, -2)).entity.name


def test_only_the_latest_entities_are_remembered(text):
    ada = text.add("Ada Moss", vector=(9, 0))
    for number in range(200):
        text.window.clear()
        text.add(f"Town {number}", PLACE)
    assert text.add("she", REFERENCE, vector=(9, 0)).entity is not ada.entity


def test_a_quiet_term_is_no_antecedent(text):
    term = text.add("violin", TERM, is_quiet=True)
    assert text.add("it", REFERENCE, {term: 5}).entity is not term.entity


def test_all_mentions_of_a_name_decide_its_link(text):
    first = text.add("Ada Moss", links={"singer": 2, "painter": 1})
    assert first.entity.link().candidate.entity == "singer"
    text.add("Ada Moss", links={"singer": 0, "painter": 5})
    assert first.entity.link().candidate.entity == "painter"


def test_a_surname_does_not_link_a_person_whom_the_kb_lacks(text):
    ada = text.add("Ada Moss")
    assert text.add("Moss", same={ada: 3}, links={"plant": 9}).entity is ada.entity
    assert ada.entity.link() is None


def test_a_link_competes_with_none():
    candidates = [candidate("a"), candidate("b")]
    assert best_link(candidates, np.log([1, 2])) == (candidates[1], pytest.approx(2 / 4))
    assert best_link(candidates, np.log([0.9, 0.9])) is None


def test_one_entity_is_not_both_he_and_she(text):
    bo = text.add("Bo Moss")
    text.add("His", REFERENCE, {bo: 6})
    di = text.add("Di Marsh")
    she = text.add("She", REFERENCE, {bo: 4, di: 2})
    assert she.entity is di.entity and she.certainty == 1


def test_a_reference_between_two_entities_is_unsure(text):
    ada, di = text.add("Ada Moss"), text.add("Di Marsh")
    she = text.add("she", REFERENCE, {ada: 2 + np.log(3), di: 2})
    assert she.entity is ada.entity and she.certainty == pytest.approx(0.75)


def test_only_the_latest_names_are_remembered(text, monkeypatch):
    monkeypatch.setattr("reader_jax.linking.entities._NAMES", 2)
    ada, di, _, _ = map(text.add, ("Ada Moss", "Di Marsh", "Ada Moss", "Bo Novak"))
    assert text.add("Ada Moss").entity is ada.entity
    assert text.add("Di Marsh").entity is not di.entity
