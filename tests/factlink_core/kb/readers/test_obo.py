import pytest

from factlink_core.errors import FactlinkError
from factlink_core.kb.entries import Entry

OBO = r"""! A comment.
format-version: 1.4
default-namespace: plant_trait

[Term]
id: XX:3 ! curl
name: Leaf curl {source="XX:a"} ! a comment
def: "A \"rolled\" leaf! It is\nbent." [PMID:1 "a \"paper\""] {note="x"}
synonym: "curly leaf" EXACT layperson [ORCID:1]
synonym: "leaf \
roll" RELATED []
exact_synonym: "crinkle" []
synonym: "CCO" RELATED SMILES []
xref: YY:1
is_a: XX:2 {is_inferred="true"} ! shape

[Term]
id: XX:2
name: shape
is_a: XX:1
is_obsolete: false
[Term]
id: XX:1
name: trait

[Term]
id: XX:4
name: 2-\{[4-nitro]amino\}-N-{4-bromo} acid!
namespace: chemical

[Term]
id: XX:5
name: obsolete curl
is_obsolete: true

[Typedef]
id: alters
name: alters
range: XX:2
"""


@pytest.mark.parametrize("name", ["x.obo", "x.txt"])
def test_terms_have_their_synonyms_definitions_and_the_classes_above(read, caplog, name):
    found = read({name: OBO if name == "x.obo" else OBO.partition("\n")[2]})
    aliases, types = ("crinkle", "curly leaf", "leaf roll"), ("plant_trait", "shape", "trait")
    description = 'A "rolled" leaf! It is bent.'
    curl = Entry("XX:3", "Leaf curl", description, aliases, None, types, common_noun=True)
    assert (list(found), found["XX:3"]) == (["XX:1", "XX:2", "XX:3", "XX:4"], curl)
    assert found["XX:2"].types == types
    assert found["XX:4"].name == "2-{[4-nitro]amino}-N-{4-bromo} acid!"
    assert found["XX:4"].types == ("chemical",)
    assert "1 obsolete terms; 1 properties" in caplog.text and 'tags "xref" (1)' in caplog.text


def test_what_was_converted_from_owl_keeps_its_synonyms_definition_and_genus(read):
    text = """[Term]
id: XX:1! leaf
name: leaf
property_value: IAO:0000118 "foliole" xsd:string
property_value: http://www.w3.org/2004/02/skos/core#altLabel "blade" xsd:string
property_value: skos:definition "A flat organ." xsd:string
property_value: IAO:0000117 "An Editor" xsd:string
intersection_of: XX:2! organ
intersection_of: part_of XX:3
[Term]
id: XX:2
name: organ"""
    leaf = Entry(
        "XX:1", "leaf", "A flat organ.", ("blade", "foliole"), None, ("organ",), (), (), True
    )
    assert read({"x.obo": text})["XX:1"] == leaf


def test_a_typedef_is_a_relation_with_its_range(read):
    found = read({"x.obo": OBO}, relations="x.obo")
    assert found["alters"] == Entry("alters", "alters", tail_types=("shape",))


def test_a_taxon_is_no_common_noun_and_a_long_synonym_stops_nothing(read, caplog):
    term = f'[Term]\nid: NCBITaxon:1\nname: This\nsynonym: "{"x" * 2001}" EXACT []'
    assert read({"x.obo": term}) == {"NCBITaxon:1": Entry("NCBITaxon:1", "This")}
    assert "1 synonyms of over 2,000 characters" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[Term]\nname: a", r'x.obo:1: this \[Term\] has no "id"'),
        ('[Term]\nid: a\ndef: "cut of', "x.obo:3: .* not in double quotes"),
        ("[Term]\nid: a\nnam", "x.obo:3: not valid OBO"),
    ],
)
def test_a_broken_line_is_named(read, content, message):
    with pytest.raises(FactlinkError, match=message):
        read({"x.obo": content})
