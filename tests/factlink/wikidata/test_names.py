import pytest

from factlink.wikidata.names import find_names, names_in
from factlink_core.corpus.documents import Document


@pytest.mark.parametrize(
    ("words", "id_", "names"),
    [
        ("Marie\n Curie", "marie_curie", ["Marie Curie"]),
        ("War-\nsaw", "warsaw", ["Warsaw"]),
        ("Jean-\nPaul", "jean_paul", ["Jean-Paul"]),
        ("Kra\u00adków", "krakow", ["Kraków"]),
        ("US", "us", ["US"]),
        ("the United States", "the_united_states", ["United States"]),
        ("北京", "北京", ["北京"]),
        ("The chemist", "marie_curie", []),
        ("The firm", "the_firm_0a1b2c3d_0", []),
        ("Him", "him", []),
        ("chemist", "chemist", []),
        ("1867", "1867", []),
        ("Ada@Arden.org", "ada_arden_org", []),
        (" ".join(13 * "A"), "_".join(13 * "a"), []),
    ],
)
def test_a_mention_is_a_name_only_if_it_spells_its_entity(words, id_, names):
    document = Document(1, words, mentions=((f"new:{id_}", (0, len(words))),))
    assert list(names_in(document)) == names


@pytest.mark.slow
def test_the_default_model_gives_names_and_nothing_else():
    text = (
        "Marie Curie was born in Warsaw on 7 November 1867. She was a chemist. The scientist "
        "earned 12,400 francs at the University of Paris. Curie left it. They loved her."
    )
    names = find_names([Document(1, text), Document(2, "He left.")], None, lambda: None)
    assert names == ["Marie Curie", "Warsaw", "University of Paris"]
