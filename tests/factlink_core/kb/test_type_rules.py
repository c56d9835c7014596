import pytest

from factlink_core.corpus.documents import Document, Triple
from factlink_core.kb.build import build_kb, open_kb
from factlink_core.kb.entries import Entry
from factlink_core.kb.type_rules import warn_of_unknown_types, well_typed

ENTITIES = [
    {"id": "drug", "name": "Testamycin", "types": ["antibiotic", "Chemical_Compound"]},
    {"id": "ill", "name": "Anemia", "types": ["disease"]},
    {"id": "bare", "name": "Thing"},
    {"id": "1961", "name": "1961", "types": ["date"]},
]
RELATIONS = {
    "induces": Entry(
        "induces", "induces", head_types=("chemical compound",), tail_types=("Disease",)
    ),
    "since": Entry("since", "known since", tail_types=("date",)),
    "free": Entry("free", "goes with"),
}


@pytest.fixture
def kb(jsonl, tmp_path):
    return build_kb([jsonl("e.jsonl", ENTITIES)], None, tmp_path / "kb")


@pytest.mark.parametrize(
    ("fact", "tail_type", "is_kept"),
    [
        ("drug induces ill", None, True),
        ("ill induces drug", None, False),
        ("ill induces ill", None, False),
        ("drug induces drug", None, False),
        ("bare induces new:rash", None, True),
        ("drug induces 1961", "date", False),
        ("drug induces 1990s", "text", False),
        ("drug since 1961", "date", True),
        ("drug since 1961", "quantity", False),
        ("drug since 1990s", "text", True),
        ("drug since 1961", None, True),
        ("drug since ill", None, False),
        ("drug since bare", None, True),
        ("ill free 5", "quantity", True),
    ],
)
def test_a_fact_is_kept_only_if_its_ends_fit(kb, fact, tail_type, is_kept):
    triple = Triple(*fact.split(), tail_type=tail_type)
    given = Document("1", "text", (triple,), mentions=(("drug", (0, 4)),))
    (document,) = well_typed([given], RELATIONS, kb)
    assert (document.triples, document.mentions) == ((triple,) * is_kept, given.mentions)


def test_a_type_that_no_entity_has_is_named_with_the_nearest(kb, jsonl, caplog):
    warn_of_unknown_types(RELATIONS.values(), kb)
    assert not caplog.text
    treats = Entry("t", "treats", head_types=("antibiotic",), tail_types=("diseases", "quantity"))
    warn_of_unknown_types([treats], kb)
    assert 'type "diseases" of the relation "treats" (did you mean "disease"?). ' in caplog.text
    warn_of_unknown_types([treats], open_kb(jsonl("bare.jsonl", ENTITIES[2:3])))
    assert "no types at all" in caplog.text
