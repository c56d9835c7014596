import math

import numpy as np
import pytest

from factlink_core.io import files
from factlink_core.kb.build import open_kb
from reader_jax.linking.candidates import FEATURES, CandidateFinder, evidence
from reader_jax.text.mentions import NAME, PLACE

ENTITIES = [
    {"id": "1", "name": "Ada Moss", "description": "the singer", "prior": 9},
    {"id": "2", "name": "Ada Moss", "description": "the painter", "prior": 99},
    {"id": "3", "name": "Ada Mossley"},
    {"id": "4", "name": "The Arden Trust", "aliases": ["Arden Trust Ltd", "Ardent"]},
    {"id": "5", "name": "violin"},
    {"id": "6", "name": "Brill (ship)", "description": "built in 1901"},
    {"id": "7", "name": "Brill, Kent"},
    {"id": "8", "name": "Brill War II"},
]


@pytest.fixture(scope="module")
def find(tmp_path_factory):
    files.write_records(path := tmp_path_factory.mktemp("kb") / "entities.jsonl", ENTITIES)
    return CandidateFinder(open_kb(path)).find


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("Ada Moss", {"1", "2"}),
        ("ADA MOSS", {"1", "2"}),
        ("Arden Trust", {"4"}),
        ("Ardent", {"4"}),
        ("violins", {"5"}),
        ("Arden Trost", {"4"}),
        ("arden trost", set()),
        ("Ada Lindqvist", set()),
        ("Brill", {"6", "7"}),
        ("Brill War III", set()),
        ("?", set()),
    ],
)
def test_similar_names_are_candidates_only_where_none_is_exact(find, name, ids):
    assert sorted(candidate.entity for candidate in find(name)) == sorted(ids)


def test_the_most_prominent_namesake_comes_first(find):
    assert [candidate.entity for candidate in find("Ada Moss")] == ["2", "1"]


def test_without_its_entities_a_name_finds_near_ones_and_says_so(find):
    [near] = find("Ada Moss", ("1", "2"))
    assert near.entity == "3"
    assert not near.spelling[0] and find("Ada Moss")[0].spelling[0]


def test_evidence_has_the_prior_and_the_descriptions_words_in_the_text(find, subwords):
    found = sorted(find("Ada Moss"))
    ids = subwords.ids_of("the singer ada moss" + " died" * 20 + " painter")
    descriptions, features = map(np.array, evidence(found, ids, (2, 4), subwords))
    assert descriptions[0, :3].tolist() == [*subwords.ids_of("the singer"), subwords.pad]
    assert features.shape == (2, FEATURES)
    assert features[:, 0] == pytest.approx([math.log(10 / 100), 0])
    assert features[:, 3:5].tolist() == [[1, 1], [0, 1]]


def test_a_name_is_not_its_own_context(find, subwords):
    ids = subwords.ids_of("the painter died")
    assert not np.array(evidence(find("Ada Moss"), ids, (1, 2), subwords)[1])[:, 3:5].any()


def test_a_nationality_stands_for_its_country_and_not_for_its_language(jsonl):
    entities = [
        {"id": "fr", "name": "France", "description": "country in Europe"},
        {"id": "tongue", "name": "French", "description": "Romance language"},
        {"id": "zh", "name": "China", "description": "country in Asia"},
        {"id": "town", "name": "Chinese", "description": "town in Arden"},
    ]
    finder = CandidateFinder(open_kb(jsonl("e.jsonl", entities)))
    assert [c.entity for c in finder.of_kind("French", PLACE)] == ["fr"]
    assert [c.entity for c in finder.of_kind("French", NAME)] == ["tongue"]
    assert [c.entity for c in finder.of_kind("Chinese", PLACE)] == ["town"]


def test_another_number_is_no_misspelling(jsonl):
    finder = CandidateFinder(open_kb(jsonl("e.jsonl", [{"id": "r", "name": "Interstate 345"}])))
    assert [c.entity for c in finder.find("Intrstate 345")] == ["r"]
    assert not finder.find("Interstate 385")


def test_a_qualifier_that_the_mention_lacks_describes_the_entity(find):
    assert sorted(candidate.description for candidate in find("Brill")) == [
        "Kent",
        "ship built in 1901",
    ]
    assert find("Brill, Kent")[0].description == ""
