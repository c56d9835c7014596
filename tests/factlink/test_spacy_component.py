import pickle

import pytest

from factlink import FactlinkError

pytestmark = pytest.mark.slow

CURIE = "Marie Curie was born in Warsaw."


@pytest.fixture
def nlp():
    return pytest.importorskip("spacy").blank("en")


def test_the_entry_point_gives_triples_and_spans_that_survive_saving(nlp, tmp_path):
    nlp.add_pipe("factlink")
    nlp.to_disk(tmp_path)
    first, blank = pytest.importorskip("spacy").load(tmp_path).pipe([f"😀 {CURIE}", ""])
    doc = type(first)(nlp.vocab).from_bytes(first.to_bytes())
    assert [(t.fact, t.tail_span) for t in doc._.triples] == [(("Q7186", "P19", "Q270"), (26, 32))]
    linked = [("Marie Curie", "Q7186"), ("Warsaw", "Q270")]
    for spans in (doc.spans["factlink"], doc.ents):
        assert [(span.text, span.kb_id_) for span in spans] == linked
    assert blank._.triples == []


def test_spacys_entities_serve_as_the_mention_finder(nlp):
    nlp.add_pipe("factlink", config={"use_ents": True, "new_entities": True})
    with pytest.raises(FactlinkError, match="after `ner`"):
        nlp(CURIE)
    ruler = nlp.add_pipe("entity_ruler", first=True)
    names = {"Odile Varenne": "PERSON", "Warsaw": "GPE"}
    ruler.add_patterns([{"label": label, "pattern": name} for name, label in names.items()])
    doc = nlp("Painter Odile Varenne was born in Warsaw. Hugo Kestrow was born in Warsaw.")
    assert [t.fact for t in doc._.triples] == [("new:odile_varenne", "P19", "Q270")]
    assert [(e.label_, e.kb_id_) for e in doc.ents[:2]] == [
        ("PERSON", "new:odile_varenne"),
        ("GPE", "Q270"),
    ]


def test_a_fork_is_refused_and_a_copy_works(nlp, monkeypatch):
    component = nlp.add_pipe("factlink")
    monkeypatch.setattr("os.getpid", lambda: 0)
    with pytest.raises(FactlinkError, match="spawn"):
        nlp(CURIE)
    monkeypatch.undo()
    assert len(pickle.loads(pickle.dumps(component))(nlp.make_doc(CURIE))._.triples) == 1
