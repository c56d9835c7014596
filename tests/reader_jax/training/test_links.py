import numpy as np
import pytest

from factlink_core.kb.build import open_kb
from reader_jax.text.mentions import PLACE
from reader_jax.training.lessons import Lesson
from reader_jax.training.links import CANDIDATES, LinkChoices
from reader_jax.training.locating import Labelled

ENTITIES = [
    {"id": "fr", "name": "France", "description": "country"},
    {"id": "tongue", "name": "French", "description": "Romance language"},
    {"id": "arden", "name": "Arden"},
    {"id": "brill", "name": "Brill", "description": "village"},
]


@pytest.fixture
def draws(jsonl):
    known = [Labelled((0, 1), PLACE, own["id"], own["name"]) for own in ENTITIES]
    lesson = Lesson("x", known, [], [], complete=True, marks_names=True)
    choices = LinkChoices(open_kb(jsonl("e.jsonl", ENTITIES)), [lesson])

    def draw(entity, name):
        mention, rng = Labelled((0, 1), PLACE, entity, name), np.random.default_rng(0)
        return [choices.draw(mention, rng, False) for _ in range(200)]

    return draw


def test_a_nationality_is_taught_to_link_to_its_country(draws):
    right = [found[n].entity for found, n in draws("fr", "French") if n != CANDIDATES]
    assert set(right) == {"fr"} and len(right) > 100


def test_the_lack_of_a_description_does_not_vouch_for_a_link(draws):
    alone = [n for found, n in draws("arden", "Arden") if [c.description for c in found] == [""]]
    assert 0.1 < alone.count(CANDIDATES) / len(alone) < 0.4
