import bz2
import gzip
import json

import pytest

from factlink_core.errors import FactlinkError
from factlink_core.kb.build import build_kb, open_kb
from factlink_core.kb.entries import Entry

WARSAW = Entry("Q270", "Warsaw", "capital", ("Varsovia", "Warszawa, PL"))
TURTLE = """@prefix wd: <http://www.wikidata.org/entity/> .
@prefix s: <http://www.w3.org/2004/02/skos/core#> .
@prefix r: <http://www.w3.org/2000/01/rdf-schema#> .
wd:Q270 s:altLabel "Warszawa, PL"@en ; r:label "Warschau"@de .
<urn:x:near> a <http://www.w3.org/2002/07/owl#ObjectProperty> ; r:label "near" .
<urn:x:koeln> r:label "Köln"@de . [] r:label "blank" .
wd:Q270 r:label "Varsovia" ; s:prefLabel "Warsaw"@EN-gb ; s:definition "capital"@en .
"""
XML = """<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:s="http://www.w3.org/2004/02/skos/core#">
<s:Concept rdf:about="http://www.wikidata.org/entity/Q270"><s:prefLabel>Warsaw</s:prefLabel>
<s:altLabel>Varsovia</s:altLabel><s:altLabel>Warszawa, PL</s:altLabel>
<s:definition>capital</s:definition></s:Concept></rdf:RDF>
"""


def entity(id_, labels, *, instance_of=5, sitelinks=0):
    value = {"value": {"entity-type": "item", "numeric-id": instance_of}}
    return {
        "type": "item" if id_[0] == "Q" else "property",
        "id": id_,
        "labels": {code: {"language": code, "value": text} for code, text in labels.items()},
        "descriptions": [],
        "aliases": {"mul": [{"language": "mul", "value": "alias"}]},
        "claims": {"P31": [{"mainsnak": {"datavalue": value}}, {"mainsnak": {}}]},
        "sitelinks": {f"wiki{n}": {} for n in range(sitelinks)},
    }


ENTITIES = [
    entity("Q1", {"en": "Paris", "mul": "Parisii"}, sitelinks=1),
    entity("Q2", {"mul": "Paris"}, sitelinks=3),
    entity("Q3", {"de": "Köln"}),
    entity("Q4", {"en": "Paris"}, instance_of=4167410),
    entity("Q5", {"en": "Category:Paris"}),
    entity("P19", {"en": "place of birth"}),
]
DUMP = "[\n" + ",\n".join(map(json.dumps, ENTITIES)) + "\n]\n"


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("e.csv", 'id,name,description,aliases\nQ270,Warsaw,capital,"Varsovia | Warszawa, PL"'),
        ("e.csv", 'id;name;definition;alias\nQ270;Warsaw;capital;["Varsovia", "Warszawa, PL"]'),
        (
            "e.txt",
            "QID\tLabel\tDescription\tAliases\r\nQ270\tWarsaw\tcapital\tVarsovia; Warszawa, PL"
            "\r\n".encode("utf-16"),
        ),
        ("e.ttl.bz2", bz2.compress(TURTLE.encode())),
        ("e", TURTLE),
        ("e.owl", XML),
        (
            "e.tsv",
            "?item\t?itemLabel\tdescription\talias\n"
            'Q270\t"Warsaw"@en\tcapital\tVarsovia|Warszawa, PL',
        ),
        ("e.ttl", TURTLE + '<urn:/wiki/W> <http://schema.org/about> wd:Q270 ; r:label "Warsaw" .'),
    ],
)
def test_each_format_gives_the_same_entity(tmp_path, name, content):
    kb = open_kb(saved(tmp_path, name, content))
    assert (list(kb), kb.relations) == ([WARSAW], {})


@pytest.mark.parametrize("cell", ["1200", "1,200", "1\u00a0200", "1200.0", "1.200E+03"])
def test_a_prior_is_read_as_spreadsheets_write_it(tmp_path, cell):
    assert open_kb(saved(tmp_path, "e.csv", f"id;name;prior\na;A;{cell}"))["a"].prior == 1200


def test_rdf_says_what_it_skipped_and_gives_relations_when_asked(tmp_path, caplog):
    source = saved(tmp_path, "e.ttl", TURTLE)
    kb = build_kb([source], source, tmp_path / "kb")
    assert kb.relations == {"urn:x:near": Entry("urn:x:near", "near")}
    for skipped in ("1 with no English", "1 labels of blank nodes", "1 properties"):
        assert skipped in caplog.text


def test_a_dump_gives_entities_relations_and_priors(tmp_path, caplog):
    kb = open_kb(saved(tmp_path, "dump.json.gz", gzip.compress(DUMP.encode())))
    assert kb.search("paris") == [
        Entry("Q2", "Paris", "", ("alias",), 3, ("Q5",)),
        Entry("Q1", "Paris", "", ("Parisii", "alias"), 1, ("Q5",)),
    ]
    assert list(kb.relations) == ["P19"]
    assert "1 with no English or `mul` label; 1 disambiguation pages; 1 category" in caplog.text
    assert "cut off" not in caplog.text


def test_a_dump_can_be_filtered_and_its_head_is_reported(tmp_path, caplog):
    head = saved(tmp_path, "head", DUMP.removesuffix("]\n"))
    kb = build_kb([head], None, tmp_path / "kb", min_prior=2)
    assert ([e.id for e in kb], list(kb.relations)) == (["Q2"], ["P19"])
    assert "head:7: the dump is cut off" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.json", DUMP[:-50], r"d.json:7: .* cut off"),
        ("d.json.bz2", bz2.compress(DUMP.encode())[:-20], "damaged or cut off"),
        ("d.json.bz2", bz2.compress(DUMP.encode())[:20] + bytes(400), "damaged or cut off"),
        ("e.ttl", TURTLE + "wd:Q1 r:label .", "e.ttl:8: not valid Turtle"),
        ("e.ttl", TURTLE.encode("cp1252"), "e.ttl:6: this is not valid UTF-8"),
        ("e.rdf", XML[:-40], "e.rdf:6: not whole XML"),
        ("e.csv", "id,name\n1,\n", 'e.csv:2: "name" is missing'),
        ("e.jsonl", '{"id": ' + "[" * 10**6, "too deep"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_broken_source_is_named(tmp_path, name, content, message):
    with pytest.raises(FactlinkError, match=message):
        open_kb(saved(tmp_path, name, content))


@pytest.mark.slow
def test_the_real_dumps(real_data, caplog):
    kb = open_kb(real_data / "formats" / "wikidata-dump-head.json.gz")
    assert kb["Q313"].name == "Venus" and kb["Q313"].prior > 50
    with pytest.raises(FactlinkError, match="no entity"):
        open_kb(real_data / "formats" / "wikidata-dump-2015.json.gz")
    assert "cut off" in caplog.text and "with no English" in caplog.text
