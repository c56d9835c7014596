"""A small file of each published kind."""

from pathlib import Path

import pytest

from factlink_core.kb.entries import Entry
from factlink_core.kb.sources import read_sources

EX = "http://example.org/"
ALPHA = [Entry(f"{EX}a", "Alpha")]
WARSAW = "Q270", "Warsaw", "capital of Poland", ("Warszawa", "Varsovia")
EXPECTED = {
    "bad-iri.nt": ALPHA,
    "bad-lang.nt": ALPHA,
    "data.jsonld": ALPHA,
    "entities-dtd.owl": ALPHA,
    "filtered-dump.ndjson": [Entry("Q900", "Given Thing", "", ("name",), 0)],
    "geonames.rdf": [Entry("https://sws.geonames.org/1/", "Testville", "", ("Test Town",), 1200)],
    "mesh.nt": [
        Entry(
            "http://id.nlm.nih.gov/mesh/D900001",
            "Testamycin",
            "An invented antibiotic.",
            ("Testocin",),
        )
    ],
    "obo.owl": [
        Entry(
            "http://purl.obolibrary.org/obo/XX_0000001",
            "leaf folding",
            "The closing of a leaf along its midrib.",
            ("leaf closure",),
            common_noun=True,
        )
    ],
    "pandas-aliases.csv": [
        Entry("a", "Odile Varenne", "French painter", ("Varenne", "La Rousse")),
        Entry("t", "Tarnwick", "town in England"),
    ],
    "schema-alt.ttl": [
        Entry(f"{EX}ibm", "International Business Machines", "", ("IBM",), None, ("organization",))
    ],
    "skosxl.ttl": [Entry(f"{EX}c1", "maize", "", ("corn",))],
    "sparql-relations.csv": [Entry("P19", "place of birth")],
    "sparql.csv": [Entry(*WARSAW), Entry("Q7186", "Marie Curie", "physicist")],
    "sparql.tsv": [
        Entry(*WARSAW, 250),
        Entry("Q7186", "Marie Curie", "physicist", (), 200),
        Entry("Q9", 'Dwayne "The Rock" Johnson', "actor", (), 3),
    ],
    "template-dump.json": [],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_it_gives_these_entries_and_no_other(name):
    found = read_sources([Path(__file__).with_name("cases") / name], relations=True)
    assert [entry for _, entry, _ in found] == EXPECTED[name]
