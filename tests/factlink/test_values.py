"""Values, mentions and repeated facts through the product, with a model that gives them by rote."""

import csv
import io
import json
from pathlib import Path

import pytest
from pyoxigraph import Literal, RdfFormat, parse

import factlink
from factlink.exports import writers
from factlink.inputs import models
from factlink_core.corpus.documents import Document, Triple, read_corpus
from factlink_core.training.checkpoint import FORMAT_VERSION, MANIFEST
from factlink_core.training.config import TrainConfig

TEXT = (
    "Ada Moss said she was born in 1961. She ran 5 km and 5 miles at -3 degrees in May 1980, "
    "on 4 May 1981 and in the 1990s. Bo saw Ada, born in 1961, in Room 1961."
)


def at(words, after=""):
    start = TEXT.index(words, TEXT.index(after))
    return start, start + len(words)


def said(head, relation, words, tail, score, kind=None, unit=None, after=""):
    spans = at(head, after), at(words, after)
    return Triple("p0", relation, tail, *spans, score, "Ada Moss", relation, words, kind, unit)


TRIPLES = (
    said("Ada Moss", "born", "1961", "1961", 0.6, "date"),
    said("she", "born", "1961", "1961", 0.9, "date"),
    said("She", "ran", "5 km", "5", 0.8, "quantity", "km"),
    said("She", "ran", "5 miles", "5", 0.8, "quantity", "miles"),
    said("She", "ran", "-3 degrees", "-3", 0.8, "quantity"),
    said("She", "when", "May 1980", "1980-05", 0.8, "date"),
    said("She", "when", "4 May 1981", "1981-05-04", 0.8, "date"),
    said("She", "when", "the 1990s", "the 1990s", 0.8, "text"),
    said("Ada", "born", "1961", "1961", 0.7, "date", after="Bo saw"),
    said("Ada", "born", "Room 1961", "1961", 0.5, after="Bo saw"),
)
MENTIONS = (
    *(("p0", at(words)) for words in ("Ada Moss", "she", "She")),
    ("new:bo", at("Bo")),
    ("p0", at("Ada", "Bo saw")),
    ("1961", at("Room 1961")),
)
DOCUMENT = Document("1", TEXT, TRIPLES, MENTIONS)


class ByRote:
    threshold = 0.25

    def __init__(self, checkpoint, kb, new_relations):
        self.relations = kb.relations

    def extract(self, documents, min_score, **options):
        return (document.with_triples(TRIPLES, MENTIONS) for document in documents)


@pytest.fixture
def run(command, jsonl, tmp_path, monkeypatch):
    """Runs a command in a folder with the model and a data folder, and gives its output."""
    monkeypatch.setitem(models.MODELS, "rote", models.Model(TrainConfig, None, ByRote, {}, "any"))
    monkeypatch.chdir(tmp_path)
    for folder in ("model", "data"):
        Path(folder).mkdir()
    labels = [{"id": id_, "name": id_} for id_ in ("born", "ran", "when")]
    jsonl("data/relations.jsonl", [*labels, {"id": "own", "name": "my own"}])
    names = {"p0": "Ada Moss", "1961": "Room 1961"}
    jsonl("data/entities.jsonl", [{"id": id_, "name": name} for id_, name in names.items()])
    labels[2]["tail_type"] = "date"
    manifest = {"format_version": FORMAT_VERSION, "model": "rote", "labels": labels}
    jsonl(f"model/{MANIFEST}", [manifest])

    def run(name, *words):
        model = ["--checkpoint=model", "--kb=data"] * (name != "score")
        result = command(name, *model, *[f"--text={TEXT}"] * (name == "extract"), *words)
        assert result.status == 0, result.err
        return result.out

    return run


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_json_lines_keep_every_pair_and_read_back(run, monkeypatch):
    line = run("extract")
    assert json.loads(line) == DOCUMENT.to_dict()
    monkeypatch.setattr(writers, "_PIECE", 3)
    run("extract", "--output=found.jsonl")
    assert Path("found.jsonl").read_text() == line
    (read,) = read_corpus(Path("found.jsonl"))
    assert (read.keys, read.mentions) == (DOCUMENT.keys, MENTIONS)


def test_a_filter_keeps_the_mentions(run):
    found = json.loads(run("extract", "--only=when"))
    assert (len(found["triples"]), found["mentions"]) == (3, DOCUMENT.to_dict()["mentions"])


def test_merging_keeps_values_units_and_entities_apart(run):
    facts = [json.loads(line) for line in run("extract", "--merge", "--only=born,ran").splitlines()]
    assert [
        (f["tail"], f.get("tail_type"), f.get("tail_unit"), len(f["evidence"])) for f in facts
    ] == [
        ("1961", None, None, 1),
        ("1961", "date", None, 3),
        ("-3", "quantity", None, 1),
        ("5", "quantity", "km", 1),
        ("5", "quantity", "miles", 1),
    ]
    assert "tail_type" not in facts[0]
    assert [row["count"] for row in rows(run("extract", "--merge", "--format=csv"))[:2]] == [
        "1",
        "2",
    ]


def test_a_row_is_the_best_pair_of_its_sentence(run):
    found = rows(run("extract", "--format=csv"))
    assert list(found[0])[11:] == ["tail_end", "sentence", "tail_type", "tail_unit", "page"]
    assert [(r["head_start"], r["score"]) for r in found if r["tail"] == "1961"] == [
        (str(t.head_span[0]), str(t.score)) for t in (TRIPLES[1], *TRIPLES[-2:])
    ]
    assert [(r["tail"], r["tail_unit"]) for r in found[1:4]] == [
        ("5", "km"),
        ("5", "miles"),
        ("-3", ""),
    ]
    assert list(factlink.to_pandas([DOCUMENT])["tail"]) == [row["tail"] for row in found]
    table, page = (run("extract", f"--format={name}") for name in ("table", "html"))
    assert table.count("1961 (date 1961)") == 2 and "5 km (quantity 5 km)" in table
    assert page.count('<td class="score">') == len(found) == 9
    assert (page.count("<rect"), page.count("<li>")) == (9, 2)
    assert 'title="p0">she</mark>' in page and '"date 1980-05">May 1980</mark>' in page


@pytest.mark.parametrize("format_", ["nt", "ttl"])
def test_rdf_has_typed_literals_and_units(run, format_):
    graph = list(parse(run("extract", f"--format={format_}"), RdfFormat.from_extension(format_)))
    tails = {q.object for q in graph if q.predicate.value.startswith("urn:factlink:id:")}
    assert {
        (t.value, isinstance(t, Literal) and t.datatype.value.split("#")[1]) for t in tails
    } == {
        *(("1961", "gYear"), ("1980-05", "gYearMonth"), ("1981-05-04", "date")),
        *(("5", "decimal"), ("-3", "decimal"), ("the 1990s", "string")),
        ("urn:factlink:id:1961", False),
    }
    units = {q.subject: q.object.value for q in graph if q.predicate.value == "urn:factlink:unit"}
    assert sorted(units.values()) == ["km", "miles"]


def test_a_value_is_a_node_of_its_own_in_a_graph(run):
    run("extract", "--format=neo4j", "--output=graph", "--merge")
    nodes, edges = (rows(Path(f"graph/{n}.csv").read_text()) for n in ("nodes", "relationships"))
    by_id, graph = {node["id:ID"]: node for node in nodes}, factlink.to_networkx([DOCUMENT])
    assert by_id.keys() == set(graph) == {"p0", *(edge[":END_ID"] for edge in edges)}
    assert (len(nodes), by_id["1961"][":LABEL"]) == (9, "Entity")
    km = "urn:factlink:quantity:5:km"
    assert list(by_id[km].values())[1:] == ["5 km", "", "Value;Quantity", "5", "km"]
    assert graph.nodes[km] == {"name": "5 km", "value": "5", "type": "quantity", "unit": "km"}


@pytest.mark.parametrize("merge", [[], ["--merge"]])
@pytest.mark.parametrize("format_", ["jsonl", "csv", "tsv", "nt", "ttl"])
def test_an_earlier_output_leaves_out_just_its_own_facts(run, jsonl, format_, merge):
    def found(known):
        triples = json.loads(run("extract", f"--known={known}"))["triples"]
        return [triple["tail_name"] for triple in triples]

    jsonl("some.jsonl", [TRIPLES[number].to_dict() for number in (3, 9)])
    run("extract", "--known=some.jsonl", f"--output=rest.{format_}", *merge)
    assert found(f"rest.{format_}") == ["5 miles", "Room 1961"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("k.csv", "head,relation,tail\nAda Moss,ran,5\np0,when,1981-05-04\np0,born,1961"),
        (
            "k.ttl",
            "PREFIX : <urn:factlink:id:> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n"
            ':p0 :ran +5; :when "1981-05-04T00:00:00Z"^^xsd:dateTime; :born :1961 .',
        ),
    ],
)
def test_a_known_value_needs_no_type_and_no_unit(run, name, text):
    Path(name).write_text(text)
    left = {t["tail_name"] for t in json.loads(run("extract", f"--known={name}"))["triples"]}
    assert left == {"1961", "-3 degrees", "May 1980", "the 1990s"}


def test_scores_go_by_value_by_span_and_by_mention(run, jsonl):
    def gold(number, **changes):
        return TRIPLES[number].to_dict() | changes

    triples = [gold(2, tail="five km", tail_unit=None), gold(4, tail_unit="K")]
    triples += [gold(5, tail="May 1980"), gold(6, tail="May 4, 1981"), gold(7, tail_type="date")]
    triples += [gold(9, head="new:other")]
    mentions = [
        {"entity": "p0", "span": at("Ada Moss")},
        {"entity": None, "span": at("Bo")},
        {"entity": "p0", "span": at("saw")},
        {"entity": "May 1980", "span": at("May 1980"), "type": "date"},
    ]
    jsonl("gold.jsonl", [{"text": TEXT, "triples": triples, "mentions": mentions}])
    run("extract", "--output=found.jsonl")
    report = json.loads(run("score", "gold.jsonl", "found.jsonl", "--json"))
    counts = {
        key: [report[key][count] for count in ("correct", "predicted", "gold")]
        for key in ("values", "spans", "mentions", "links")
    }
    assert (report["correct"], report["predicted"]) == (4, 8)
    assert counts == {
        "values": [4, 7, 5],
        "spans": [6, 9, 6],
        "mentions": [5, 6, 6],
        "links": [4, 6, 6],
    }
    assert report.items() <= json.loads(run("eval", "--data=gold.jsonl", "--json")).items()
    assert "dates and numbers" in run("eval", "--data=gold.jsonl")


def test_a_gold_quantity_with_no_unit_is_right_with_any(run, jsonl):
    triple = {"head": "p0", "relation": "ran", "tail": "5.0", "tail_type": "quantity"}
    jsonl("gold.jsonl", [{"text": TEXT, "triples": [triple]}])
    assert json.loads(run("eval", "--data=gold.jsonl", "--json"))["recall"] == 1


def test_the_output_passes_the_check_with_no_word_of_pronouns(run, command, jsonl):
    for split in ("train", "dev"):
        jsonl(f"data/{split}.jsonl", [json.loads(run("extract")) | {"text": f"{TEXT} {split}"}])
    result = command("check", "data", "--checkpoint=model")
    assert result.status == 0 and "span" not in result.out


def test_relations_lists_tails_and_what_is_trained(run):
    assert [
        tuple(json.loads(line).values()) for line in run("relations", "--json").splitlines()
    ] == [
        ("born", "born", "any", True),
        ("ran", "ran", "any", True),
        ("when", "when", "date", True),
        ("own", "my own", "any", False),
    ]
    assert run("relations").splitlines()[-1].split() == ["own", "my", "own", "any", "no"]
