import json

import pytest

from factlink_core.errors import FactlinkError
from factlink_core.kb.entries import Entry

PREFIXES = """@prefix : <urn:x:> . @prefix s: <https://schema.org/> .
@prefix r: <http://www.w3.org/2000/01/rdf-schema#> . @prefix o: <http://www.w3.org/2002/07/owl#> .
@prefix k: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix x: <http://www.w3.org/2001/XMLSchema#> . @prefix e: <http://example.org/terms#> .
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
"""
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
XML = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:r="http://www.w3.org/2000/01/rdf-schema#"><rdf:Description rdf:about="{}">
<r:label xml:lang="">Café</r:label></rdf:Description></rdf:RDF>"""


def test_an_instance_has_the_classes_above_its_own_from_any_file_of_the_build(read):
    schema = """e:PortCity r:subClassOf e:C2, [ a o:Restriction ] .
        e:C2 r:label "settlement" ; r:subClassOf o:Thing, e:PortCity .
        :born r:label "born" ; r:domain [ o:unionOf (e:Human e:Pet) ] ; r:range e:C2 .
        :on r:label "on" ; r:domain o:Thing ; r:range x:gYear .
        :size r:label "size" ; s:rangeIncludes s:Number, e:PortCity .
        :motto r:label "motto" ; r:domain [ a o:Restriction ] ; s:rangeIncludes s:Text, e:C2 ."""
    parts = {
        "names.ttl": ':a r:label "Arden" .',
        "types.ttl": ":a a e:PortCity, o:NamedIndividual .",
    }
    sources = {name: PREFIXES + text for name, text in (parts | {"r.ttl": schema}).items()}
    found = {e.name: (e.types, e.head_types, e.tail_types) for e in read(sources, "r.ttl").values()}
    assert found == {
        "Arden": (("port city", "settlement"), (), ()),
        "born": ((), ("human", "pet"), ("settlement",)),
        "on": ((), (), ("date",)),
        "size": ((), (), ("port city", "quantity")),
        "motto": ((), (), ()),
    }


def test_labels_and_notes_that_are_nodes_stay_with_their_own_file_and_are_no_entities(read):
    one = """:c xl:prefLabel _:l, [ xl:literalForm "Mais"@de ] ; xl:hiddenLabel :l2 ;
        k:broader :top ;
        k:definition [ <http://www.w3.org/1999/02/22-rdf-syntax-ns#value> "A cereal."@en ] .
        _:l xl:literalForm "maize"@en . :l2 a xl:Label ; xl:literalForm "maze" ; r:label "maze" ."""
    two = ':top xl:prefLabel _:l . _:l xl:literalForm "crops"@en-GB .'
    assert list(read({"1.ttl": PREFIXES + one, "2.ttl": PREFIXES + two}).values()) == [
        Entry("urn:x:c", "maize", "A cereal.", ("maze",), types=("crops",)),
        Entry("urn:x:top", "crops", types=("crops",)),
    ]


def test_wikidatas_rdf_gives_types_and_sitelinks_and_no_pages(read):
    text = """wd:Q1 r:label "Ada"@en ; wdt:P31 wd:Q5 ; <http://wikiba.se/ontology#sitelinks> 7 .
        wd:Q5 r:label "human"@en . wd:Q2 r:label "Ada"@en ; wdt:P31 wd:Q4167410 .
        wd:Q3 r:label "Template:Ada"@en . wd:Q1 wdt:P19 wd:Q8, wd:Q9 ."""
    found = read({"w.ttl": PREFIXES + text})
    assert (list(found), found["Q1"]) == (
        ["Q1", "Q5"],
        Entry("Q1", "Ada", "", (), 7, ("human", "Q5")),
    )


def test_the_commonest_predicates_that_are_passed_over_are_named(read, caplog):
    read({"a.ttl": PREFIXES + ':a r:label "A" ; e:alsoCalled "B", "C" ; r:seeAlso :b .'})
    assert "predicates <http://example.org/terms#alsoCalled> (2), rdfs:seeAlso (1)." in caplog.text


@pytest.mark.parametrize("name", ["a.nt", "a.ttl"])
def test_an_odd_tag_or_iri_stops_nothing(read, name):
    text = (
        f'<urn:x:a b> {LABEL} "Color"@en_US .\n<urn:x:a b> {LABEL} "@to_me . x"@en-verylongtag .\n'
    )
    assert read({name: text}) == {"urn:x:a b": Entry("urn:x:a b", "@to_me . x", "", ("Color",))}


@pytest.mark.parametrize("name", ["a.nt", "a.ttl"])
@pytest.mark.parametrize("iri", ["http://doi.org/10.1/12:3<4::AID>3.0.CO;2", r"file:C:\users\a"])
def test_an_iri_with_brackets_or_backslashes_is_taken_as_written(read, name, iri):
    text = f'<{iri}> {LABEL} "A <http://b>\\tc"@eng .\n<{iri}> {LABEL} "B"@zh_Hans_CN .\n'
    assert read({name: text}) == {iri: Entry(iri, "A <http://b>\tc")}


def test_xml_may_have_a_number_as_an_id_and_markup_in_a_label(read):
    text = XML.format("12").replace("rdf:about", "rdf:ID").replace("Café", "<i>A</i> &amp; B")
    found = read({"a.rdf": text.replace('xml:lang=""', 'rdf:parseType="Literal"')})
    assert found == {"#12": Entry("#12", "A & B")}


def test_a_hierarchy_may_be_given_from_the_top_down(read):
    text = ':top k:prefLabel "crops" ; k:narrower :a . :a k:prefLabel "maize" .'
    assert read({"a.ttl": PREFIXES + text})["urn:x:a"].types == ("crops",)


def test_only_a_wikis_page_is_a_sitelink_and_the_count_is_the_items(read):
    text = """wd:Q1 r:label "Ada"@en . :book s:name "A Life" ; s:about wd:Q1 .
        <https://en.wikipedia.org/wiki/Ada> s:name "Ada"@en ; s:about wd:Q1 .
        <https://www.wikidata.org/wiki/Special:EntityData/Q1> a s:Dataset ; s:about wd:Q1 ;
            <http://wikiba.se/ontology#sitelinks> 7 ."""
    found = read({"a.ttl": PREFIXES + text})
    assert list(found.values()) == [Entry("Q1", "Ada", prior=7), Entry("urn:x:book", "A Life")]


@pytest.mark.parametrize(
    ("first", "indent"), [("@type", None), ("@type", 1), ("name", 1), ("name", 0)]
)
def test_json_ld_need_not_start_with_its_context(read, first, indent):
    node = {"@context": "https://schema.org", "@id": "urn:n", "@type": "Restaurant", "name": "N"}
    found = read({"a.json": json.dumps([{first: None} | node], indent=indent)})
    assert {"restaurant", "organization", "place"} < set(found["urn:n"].types)


def test_a_line_with_a_broken_tag_or_escape_is_named_and_the_rest_is_read(read, caplog):
    text = f'<urn:a> {LABEL} "A"@ .\n<urn:z> {LABEL} "\\z" .\n<urn:b> {LABEL} "B" .\n'
    assert list(read({"a.nt": text})) == ["urn:b"]
    assert "a.nt:1: skipped" in caplog.text and "in all: 2" in caplog.text
    with pytest.raises(FactlinkError, match=r"a.nt:3: not valid N-Triples"):
        read({"a.nt": text[:-5]})


def test_any_prolog_that_xml_allows_is_read(read):
    prolog = """<?xml version="1.0" encoding="ISO-8859-1"?><!-- é -->
<!DOCTYPE rdf:RDF [ <!-- <!ENTITY x "old"> --> <!ENTITY  base 'urn:'>\n<!ENTITY x "&base;x:" > ]>"""
    assert read({"a.owl": prolog + XML.format("&x;a")}) == {"urn:x:a": Entry("urn:x:a", "Café")}


@pytest.mark.parametrize("name", ["a.json", "a.jsonld", "a"])
@pytest.mark.parametrize("layout", ["list", "indented", "lines"])
def test_json_ld_with_schema_orgs_context_needs_no_network(read, name, layout):
    nodes = [
        {"@context": "https://schema.org", "@id": "urn:w", "@type": "City", "name": "Warsaw"},
        {"@context": ["http://schema.org/"], "id": "urn:i", "name": "IBM", "alternateName": ["I"]},
    ]
    text = json.dumps(nodes, indent=2 if layout == "indented" else None)
    found = read({name: "\n".join(map(json.dumps, nodes)) if layout == "lines" else text})
    assert list(found.values()) == [
        Entry("urn:i", "IBM", "", ("I",)),
        Entry("urn:w", "Warsaw", types=("city", "administrative area", "place")),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonld", '{"@context": "https://example.org/c"}', "factlink fetches nothing"),
        ("a.jsonld", '{\n"@id": ', "a.jsonld:2: not valid JSON"),
        ("a.owl", '<?xml version="1.0"?>\n<Ontology ontologyIRI="urn:a"/>', "Save it as RDF/XML"),
        ("a.rdf", f'<!DOCTYPE r [<!ENTITY a "{"x" * 9999}"><!ENTITY b "{"&a;" * 9999}">]>', "MiB"),
        ("desc.xml", "<DescriptorRecordSet/>", "mesh.nt.gz"),
        ("a.owl", "Prefix(:=<urn:x:>)\nOntology()", "Save it as RDF/XML"),
        ("a.omn", "Prefix: : <urn:x:>", "Save it as RDF/XML"),
        ("hp.json", '{\n  "graphs" : [ {', r"Give its \.obo"),
        ("query.json", '[{"item":"http://www.wikidata.org/entity/Q1"}]', "as CSV"),
        ("query.json", '{"head":{"vars":["item"]}}', "as CSV"),
        ("PL.zip", "PK", "Unzip it"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_has_its_remedy(read, name, content, message):
    with pytest.raises(FactlinkError, match=message):
        read({name: content})
