import pytest

from factlink import Document, Triple

CURIE = "Marie Curie was born in Warsaw."
BORN = Triple(
    "Q7186", "P19", "Q270", (0, 11), (24, 30), 0.9, "Marie Curie", "born", "Warsaw", page=3
)
FOUND = Document("1", CURIE, (BORN,), (("Q7186", (0, 11)), ("Q270", (24, 30))))


def test_the_model_and_the_kb_are_named_without_their_folders(serve):
    about = serve(max_body=5000)("/review/about").json
    assert [about[key] for key in ("model", "kb", "max_body")] == ["small", "kb", 5000]
    assert about["entities"] == 495 and about["takes_new_entities"]
    assert {relation["id"]: relation["name"] for relation in about["relations"]}[
        "P19"
    ] == "place of birth"


def test_entities_are_looked_up_by_id(serve):
    [found] = serve()("/review/entities", {"ids": ["new:bo", "Q270", "Q270"]}).json["entities"]
    assert (found["name"], found["link"]) == ("Warsaw", "https://www.wikidata.org/wiki/Q270")


def test_words_get_the_id_that_the_model_would_give_them(serve):
    ask = serve()
    for query, mention in (
        ("text=4+May+1961&kind=date", {"id": "1961-05-04", "type": "date"}),
        ("text=5,000+km&kind=quantity", {"id": "5000", "type": "quantity", "unit": "km"}),
        ("text=Zo%C3%AB+Stra%C3%9Fe&kind=entity", {"id": "new:zoe_strasse"}),
    ):
        assert ask(f"/review/mention?{query}").json == mention


@pytest.mark.parametrize("merge", [False, True])
def test_an_export_is_what_extract_gives_and_runs_no_model(serve, extractor, monkeypatch, merge):
    runs = []
    monkeypatch.setattr(extractor, "extract", lambda *_, **__: runs.append(1) or [FOUND])
    ask, formats = serve(), ("json", "jsonl", "csv", "nt", "ttl", "html", "table")
    for options in ({"format": name, "merge": merge} for name in formats):
        exported = ask("/review/export", {"documents": [FOUND.to_dict()]} | options)
        assert exported.body == ask("/extract", {"texts": [CURIE]} | options).body
        assert b"Q7186" in exported.body
    assert len(runs) == len(formats)


def test_the_pages_graph_is_that_of_the_export(serve):
    ask = serve()
    graph = ask("/review/graph", {"facts": [BORN.to_dict()]}).json["html"]
    exported = ask("/review/export", {"documents": [FOUND.to_dict()], "format": "html"})
    assert graph.startswith("<svg") and graph in exported.body.decode()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tail_span": [24, 99]}, "does not fit a text of length 31"),
        ({"head_span": None}, "head_span"),
        ({"head_name": "\ud800"}, "head_name"),
        ({"score": 7}, "score"),
    ],
)
def test_a_bad_fact_is_not_exported(serve, change, cause):
    document = FOUND.to_dict() | {"triples": [BORN.to_dict() | change]}
    answer = serve()("/review/export", {"documents": [document], "format": "csv"})
    assert answer.status == 422 and cause in answer.json["detail"]
