import pytest

from factlink_core.errors import FactlinkError
from factlink_core.kb.entries import Entry


def row(id_, name, plain, others, class_, code, country, state, size):
    cells = id_, name, plain, others, "39.8", "-89.6", class_, code, country, "", state
    return "\t".join([*cells, "", "", "", size, "", "180", "", "31/01/2024"]) + "\n"


TABLE = (
    row("1", "Łódź", "Lodz", '"Boat" Town,Lodz,Łódź', "P", "PPLA", "PL", "74", "700000")
    + row("2", '"Old Mill', '"Old Mill', "", "H", "STM", "US", "IL", "0")
    + row("3", "Reef", "Reef", "", "", "", "", "", "-12")
)
DOCUMENT = (
    '<?xml version="1.0" encoding="UTF-8" standalone="no"?><rdf:RDF '
    'xmlns:gn="http://www.geonames.org/ontology#" '
    'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<gn:Feature rdf:about="https://sws.geonames.org/{0}/"><gn:name>Warszawa</gn:name>'
    '<gn:officialName xml:lang="en">Warsaw</gn:officialName>'
    '<gn:alternateName xml:lang="de">Warschau</gn:alternateName>'
    '<gn:featureClass rdf:resource="https://www.geonames.org/ontology#P"/>'
    '<gn:featureCode rdf:resource="https://www.geonames.org/ontology#P.PPLC"/>'
    "<gn:countryCode>PL</gn:countryCode><gn:population>{0}</gn:population></gn:Feature></rdf:RDF>"
)
CITY = "city", "populated place", "place"


def test_the_table_has_no_header_and_no_quoting(read):
    assert list(read({"PL.txt": TABLE}).values()) == [
        Entry("1", "Łódź", "city, town or village in PL", ("Lodz", '"Boat" Town'), 700000, CITY),
        Entry("2", '"Old Mill', "river in IL, US", (), 0, ("river", "body of water", "place")),
        Entry("3", "Reef", "place", (), None, ("place",)),
    ]
    with pytest.raises(FactlinkError, match=r"PL.txt:3: a row of GeoNames has 19 cells"):
        read({"PL.txt": TABLE[:-20]})


def test_the_table_may_have_been_given_a_header(read):
    header = "Geoname ID;Name;Alternate Names;Feature Class;Feature Code;Country Code;Population\n"
    assert read({"cities.csv": header + "1;Łódź;Lodz,Lodsch;P;PPLA;PL;700000"}) == {
        "1": Entry("1", "Łódź", "city, town or village in PL", ("Lodz", "Lodsch"), 700000, CITY)
    }


def test_the_rdf_dump_has_a_document_on_every_other_line(read):
    dump = "".join(f"https://sws.geonames.org/{n}/\n{DOCUMENT.format(n)}\n" for n in (7, 8))
    types = "capital", *CITY
    assert list(read({"all.txt": dump}).values()) == [
        Entry(f"https://sws.geonames.org/{n}/", "Warszawa", "capital in PL", ("Warsaw",), n, types)
        for n in (7, 8)
    ]
    with pytest.raises(FactlinkError, match=r"all.txt:4: not whole XML"):
        read({"all.txt": dump[:-9]})
