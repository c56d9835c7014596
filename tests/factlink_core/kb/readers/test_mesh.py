import pytest

from factlink_core.kb.build import open_kb
from factlink_core.kb.names import find_mentions
from factlink_core.kb.readers.mesh import in_reading_order

MESH = """@prefix : <http://id.nlm.nih.gov/mesh/2026/> .
@prefix v: <http://id.nlm.nih.gov/mesh/vocab#> .
@prefix r: <http://www.w3.org/2000/01/rdf-schema#> .
:D000001 a v:TopicalDescriptor ; r:label "Anemia, Hemolytic"@en ; v:active true ;
    v:treeNumber :C15.378.071 ; v:concept :M0000001 ; v:preferredConcept :M0000002 .
:M0000001 r:label "Anemia, Acquired"@en ; v:scopeNote "A narrower thing."@en ; v:term :T000002 .
:M0000002 v:scopeNote "Too few red cells."@en ; v:preferredTerm :T000001 ; v:term :T000003 .
:T000001 a v:Term ; v:prefLabel "Anemia, Hemolytic"@en ; v:altLabel "Hemolytic Anemias"@en .
:T000002 v:prefLabel "AHA"@en .
:T000003 v:prefLabel "[OBSOLETE] Old"@en ; v:active false .
:C15.378.071 a v:TreeNumber ; r:label "C15.378.071"@en . :C15 r:label "C15"@en .
:D000002 r:label "Blood Diseases"@en ; v:treeNumber :C15 .
:D000003 r:label "Psychoses"@en ; v:treeNumber :F03.700 .
:D000004 r:label "Turkey"@en ; v:treeNumber :Z01.252 .
:D000005 r:label "Gone"@en ; v:active "0"^^<http://www.w3.org/2001/XMLSchema#boolean> .
:Q000009 a v:Qualifier ; r:label "adverse effects"@en .
:C000001 a v:SCR_Chemical ; r:label "testamycin"@en ; v:note "an antibiotic"@en .
:C000000002 a v:SCR_Disease ; r:label "Moss syndrome"@en ;
    v:preferredMappedTo :D000001Q000009 ; v:mappedTo :D000004 .
"""


@pytest.fixture
def found(read):
    return {id_.rpartition("/")[2]: entry for id_, entry in read({"mesh.ttl": MESH}).items()}


def test_a_record_has_the_terms_of_all_its_concepts_and_the_preferred_ones_note(found):
    anemia = found["D000001"]
    assert (anemia.name, anemia.description) == ("Anemia, Hemolytic", "Too few red cells.")
    terms = {"Anemia, Acquired", "AHA", "Hemolytic Anemias"}
    assert set(anemia.aliases) == terms | {"Hemolytic Anemia", "Acquired Anemia"}
    assert found["C000001"].description == "an antibiotic"


def test_only_active_records_are_entities_and_their_types_are_plain_words(found):
    assert {id_: entry.types for id_, entry in found.items()} == {
        "D000001": ("disease", "blood diseases"),
        "D000002": ("disease", "blood diseases"),
        "D000003": ("disease", "psychology"),
        "D000004": ("place",),
        "C000001": ("chemical", "drug"),
        "C000000002": ("disease", "blood diseases"),
    }


def test_a_heading_is_found_as_a_sentence_writes_it_and_a_place_keeps_its_capital(tmp_path):
    (tmp_path / "mesh.ttl").write_text(MESH)
    text = "In Turkey, a turkey had hemolytic anemia, aha, and psychoses."
    spans = find_mentions(text, open_kb(tmp_path / "mesh.ttl"))
    assert [text[a:b] for a, b in spans] == ["Turkey", "hemolytic anemia", "psychoses"]


@pytest.mark.parametrize(
    ("term", "written"),
    [
        ("Leukemia, Myeloid, Acute", "Acute Myeloid Leukemia"),
        ("Acid, 2,4-Dichloroacetic", "2,4-Dichloroacetic Acid"),
        ("Ataxia (Mild, Late), Type 2", "Type 2 Ataxia (Mild, Late)"),
    ],
)
def test_an_inverted_term_is_put_in_reading_order(term, written):
    assert in_reading_order(term) == written
