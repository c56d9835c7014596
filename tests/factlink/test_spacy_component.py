import json
import pickle

import pytest

from factlink import FactlinkError, Triple

pytestmark = pytest.mark.slow

CURIE = "Marie Curie was born in Warsaw."
SMALL = {"checkpoint": "small"}


@pytest.fixture
def nlp():
    return pytest.importorskip("spacy").blank("en")


def test_the_entry_point_gives_triples_and_spans_that_survive_saving(nlp, tmp_path):
    nlp.add_pipe("factlink", config=SMALL)
    nlp.to_disk(tmp_path)
    first, blank = pytest.importorskip("spacy").load(tmp_path).pipe([f"😀 {CURIE}", ""])
    doc = type(first)(nlp.vocab).from_bytes(first.to_bytes())
    assert [(t.fact, t.tail_span) for t in doc._.triples] == [(("Q7186", "P19", "Q270"), (26, 32))]
    linked = [("Marie Curie", "Q7186"), ("Warsaw", "Q270")]
    for spans in (doc.spans["factlink"], doc.ents):
        assert [(span.text, span.kb_id_) for span in spans] == linked
    assert blank._.triples == []


def test_spacys_entities_serve_as_the_mention_finder(nlp):
    nlp.add_pipe("factlink", config=SMALL | {"use_ents": True})
    with pytest.raises(FactlinkError, match="after `ner`"):
        nlp(CURIE)
    ruler = nlp.add_pipe("entity_ruler", first=True)
    names = {"Odile Varenne": "PERSON", "Warsaw": "GPE"}
    ruler.add_patterns([{"label": label, "pattern": name} for name, label in names.items()])
    doc = nlp("Painter Odile Varenne was born in Warsaw. Hugo Kestrow was born in Warsaw.")
    born = [t.fact for t in doc._.triples if t.relation == "P19"]
    assert born == [("new:odile_varenne", "P19", "Q270")]
    assert [(e.label_, e.kb_id_) for e in doc.ents[:2]] == [
        ("PERSON", "new:odile_varenne"),
        ("GPE", "Q270"),
    ]


def test_references_become_spans_and_values_stay_values(nlp, monkeypatch):
    component = nlp.add_pipe("factlink", config=SMALL | {"use_ents": True})
    doc = nlp.make_doc("Ada said she was born in 1961.")
    doc.set_ents([doc.char_span(0, 3, "PERSON"), doc.char_span(25, 29, "DATE")])
    born = Triple("a", "P569", "1961", (9, 12), (25, 29), 0.9, tail_type="date")

    def extract(documents, min_score):
        (document,) = documents
        assert document.names == ((0, 3),)
        return [document.with_triples([born], [("a", (0, 3)), ("a", (9, 12))])]

    monkeypatch.setattr(component._extractor, "extract", extract)
    assert component(doc)._.triples == [born]
    assert [(s.text, s.kb_id_) for s in doc.spans["factlink"]] == [("Ada", "a"), ("she", "a")]
    assert [ent.kb_id_ for ent in doc.ents] == ["a", ""]


def named(doc):
    return [[doc.text[slice(*span)] for _, span in triple.ends] for triple in doc._.triples]


@pytest.mark.filterwarnings("error::UserWarning")
def test_triples_follow_their_text_when_docs_are_joined_cut_and_stored(nlp):
    tokens = pytest.importorskip("spacy.tokens")
    nlp.add_pipe("factlink", config=SMALL)
    docs = list(nlp.pipe([CURIE, "", "No fact.", f"😀 {CURIE}"]))
    joined = tokens.Doc.from_docs(docs)
    assert [triple.head_span for triple in joined._.triples] == [(0, 11), (43, 54)]
    assert named(joined) == [["Marie Curie", "Warsaw"]] * 2
    assert named(joined[-7:].as_doc(copy_user_data=True)) == [["Marie Curie", "Warsaw"]]
    stored = tokens.DocBin(docs=[joined], store_user_data=True).to_bytes()
    (loaded,) = tokens.DocBin().from_bytes(stored).get_docs(nlp.vocab)
    line = json.dumps(joined.to_json(underscore=["factlink"]))
    read = tokens.Doc(nlp.vocab).from_json(json.loads(line))
    assert loaded._.triples == read._.triples == joined._.triples
    assert len(nlp(joined)._.triples) == 2


def test_a_doc_that_the_first_release_saved_keeps_its_triples(nlp):
    nlp.add_pipe("factlink", config=SMALL)
    doc = nlp.make_doc(CURIE)
    doc.user_data["factlink"] = nlp(CURIE)._.factlink
    assert named(doc) == [["Marie Curie", "Warsaw"]]


def test_the_error_handler_gets_the_failed_doc_alone(nlp):
    nlp.add_pipe("factlink", name="facts", config=SMALL | {"use_ents": True})
    failed, docs = [], [nlp.make_doc(text) for text in (CURIE, "No entities set.", CURIE)]
    for doc in docs[::2]:
        doc.set_ents([doc.char_span(0, 11, "PERSON")])
    with pytest.raises(FactlinkError, match="after `ner`"):
        list(nlp.pipe(docs))
    nlp.set_error_handler(lambda name, _, docs, error: failed.append((name, docs, type(error))))
    assert [named(doc) for doc in nlp.pipe(docs)] == [[["Marie Curie", "Warsaw"]]] * 2
    assert failed == [("facts", [docs[1]], FactlinkError)]


def test_a_fork_is_refused_and_a_copy_works(nlp, monkeypatch):
    component = nlp.add_pipe("factlink", config=SMALL)
    monkeypatch.setattr("os.getpid", lambda: 0)
    with pytest.raises(FactlinkError, match="spawn"):
        nlp(CURIE)
    monkeypatch.undo()
    assert len(pickle.loads(pickle.dumps(component))(nlp.make_doc(CURIE))._.triples) == 1
