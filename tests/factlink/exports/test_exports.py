import csv
import io
import json
import re
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest
from pyoxigraph import RdfFormat, Store

from factlink.exports import formats, neo4j, writers
from factlink.exports.facts import Evidence, Statement
from factlink_core.corpus.documents import Document, Triple
from factlink_core.corpus.known_facts import read_facts
from factlink_core.errors import FactlinkError

NASTY = '=HYPERLINK("x"); <script>\\"\n'
BORN = Triple("Q7186", "P19", "Q270", (7, 12), (25, 31), 0.5, "Curie", "place of birth", "Warsaw")
OWN = Triple("-a b/é", "works for", "http://x.org/<b>", (0, 1), (2, 3), 0.9, NASTY, NASTY, NASTY)
DOCUMENTS = [
    Document(1, "Hello. Curie was born in Warsaw. Bye.", (BORN,)),
    Document("none", "Nothing."),
    Document(NASTY, NASTY, (OWN,)),
    Document(4, "Again: Curie was born in Warsaw.", (BORN,)),
]
KB = SimpleNamespace(description_of=lambda _: NASTY)


def written(format_, merge=False):
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    formats.write(iter(DOCUMENTS), stream, format_, KB, merge=merge, base="http://my.org/")
    stream.flush()
    return stream.buffer.getvalue().decode()


def test_merging_gives_each_fact_once_with_all_its_evidence():
    _, born = map(json.loads, written("jsonl", merge=True).splitlines())
    assert (born["head"], born["tail_name"], born["score"]) == ("Q7186", "Warsaw", 0.5)
    assert [(e["document"], e["head_span"], e["sentence"]) for e in born["evidence"]] == [
        (1, [7, 12], "Curie was born in Warsaw."),
        (4, [7, 12], "Again: Curie was born in Warsaw."),
    ]
    assert written("table", merge=True).count("Q7186") == 1


@pytest.mark.parametrize(("merge", "count"), [(False, 3), (True, 2)])
def test_no_cell_of_the_csv_is_a_formula(merge, count):
    rows = list(csv.DictReader(io.StringIO(written("csv", merge), newline="")))
    assert len(rows) == count and f"'{NASTY}" in {row["head_name"] for row in rows}
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())


@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize("format_", ["csv", "tsv", "jsonl", "nt", "ttl"])
def test_an_export_can_be_given_back_as_known_facts(toy_kb, tmp_path, format_, merge):
    (path := tmp_path / f"facts.{format_}").write_bytes(written(format_, merge).encode())
    facts = {fact for _, fact in read_facts(path, toy_kb, {}, "http://my.org/")}
    assert BORN.fact in facts and OWN.fact[:2] in {fact[:2] for fact in facts}


@pytest.mark.parametrize("format_", ["nt", "ttl"])
def test_the_rdf_loads_and_answers_queries(format_):
    store = Store()
    for _ in range(2):
        store.load(written(format_), RdfFormat.from_extension(format_))

    def ask(pattern):
        prefixes = {
            "wd": "http://www.wikidata.org/entity/",
            "wdt": "http://www.wikidata.org/prop/direct/",
            "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
            "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
        }
        return sorted(
            r[0].value for r in store.query(f"SELECT ?x {{{pattern}}}", prefixes=prefixes)
        )

    assert ask("wd:Q7186 wdt:P19 wd:Q270 . wd:Q270 rdfs:label ?x") == ["Warsaw"]
    assert ask("[] rdf:predicate wdt:P19 ; <urn:factlink:document> ?x") == ["1", "4"]
    assert ask("[] rdf:subject ?x ; <urn:factlink:score> ?s FILTER (?s > 0.6)") == [
        "http://my.org/-a%20b%2F%C3%A9"
    ]
    assert ask("[] <http://my.org/works%20for> [ rdfs:label ?x ]") == [NASTY]


def test_the_neo4j_files_follow_the_importers_format(toy_kb, tmp_path):
    for merge in (False, True):
        neo4j.write_neo4j(
            formats.as_statements(DOCUMENTS, "neo4j", merge=merge), tmp_path / "g", toy_kb
        )
    nodes, edges = (
        [
            next(csv.reader([line], strict=True))
            for line in (tmp_path / "g" / name).read_text("utf-8").splitlines()
        ]
        for name in (neo4j.NODES, neo4j.RELATIONSHIPS)
    )
    assert (nodes[0][0], nodes[0][3], edges[0][:3]) == (
        "id:ID",
        ":LABEL",
        [":START_ID", ":END_ID", ":TYPE"],
    )
    assert all(len(row) == len(rows[0]) for rows in (nodes, edges) for row in rows)
    assert sorted(row[0] for row in nodes[1:]) == sorted(
        id_ for row in edges[1:] for id_ in row[:2]
    )
    assert edges[2][2:5] == ["PLACE_OF_BIRTH", "P19", "0.5"] and len(json.loads(edges[2][5])) == 2
    assert re.fullmatch(r"\w+", edges[1][2])

    (tmp_path / "g" / "notes.txt").touch()
    with pytest.raises(FactlinkError, match="other files"):
        neo4j.write_neo4j([], tmp_path / "g", toy_kb)


@pytest.mark.parametrize("merge", [False, True])
def test_the_page_shows_markup_as_text_and_loads_nothing(merge):
    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.handle_data = text.append
    parser.feed(written("html", merge))
    assert not {"script", "src"}.intersection(tags)
    assert tags.count("b") == (
        4 if merge else 6
    )  # The names of the entities, and nothing from an id.
    assert NASTY in "".join(text) and "Curie was born in Warsaw." in "".join(text)
    assert tags.count("mark") == (0 if merge else 6)


def test_a_long_document_is_written_in_pieces_to_the_same_line(monkeypatch):
    whole = written("jsonl")
    monkeypatch.setattr(writers, "_PIECE", 3)
    assert written("jsonl") == whole


def test_no_neo4j_row_passes_the_importers_buffer_and_no_evidence_is_lost(tmp_path):
    evidence = tuple(Evidence(n, (0, 1), (2, 3), 0.5, '"é' * 300) for n in range(2000))
    fact = Statement("a", "A", "r", "R", "b", "B", evidence)
    neo4j.write_neo4j([fact], tmp_path / "g", KB)
    _, *lines = (tmp_path / "g" / neo4j.RELATIONSHIPS).read_text().splitlines()
    assert len(lines) == 2 and max(map(len, lines)) < 4 * 2**20
    found = [e["document"] for row in csv.reader(lines) for e in json.loads(row[-1])]
    assert found == list(range(2000))
    with pytest.raises(FactlinkError, match="The description of 'a' is too long"):
        neo4j.write_neo4j(
            [fact], tmp_path / "g", SimpleNamespace(description_of=lambda _: "é" * 2**21)
        )
