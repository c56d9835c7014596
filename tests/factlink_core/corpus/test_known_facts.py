import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import NamedNode

from factlink_core.corpus.documents import Value
from factlink_core.corpus.known_facts import ANY, read_facts
from factlink_core.errors import FactlinkError
from factlink_core.kb import iris
from factlink_core.kb.build import open_kb


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.csv", "Facts\nSubject;Predicate;Object\np0;born;t0\n"),
        ("f.tsv", "head\trelation\ttail\nada moss\tPlace of birth\tArden\n"),
        ("f.jsonl", '{"head": "p0", "relation": "born", "tail": "t0"}'),
        ("f", '{"text": "", "triples": [{"head": "p0", "relation": "born", "tail": "t0"}]}'),
        ("f.nt", '<urn:b:p0> <urn:b:born> <urn:b:t0> .\n<urn:b:p0> <urn:b:age> "7" .\n'),
    ],
)
def test_each_format_gives_the_same_fact(toy_kb, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    facts = read_facts(tmp_path / name, toy_kb, toy_kb.relations, "urn:b:")
    assert [fact for _, fact in facts] == [("p0", "born", "t0")]


def test_a_lookalike_is_not_taken_and_a_relation_has_one_spelling(jsonl):
    kb = open_kb(jsonl("e.jsonl", [{"id": "c", "name": "C"}, {"id": "ny", "name": "New York"}]))
    lines = [("C++", "Uses", "new:york"), ("C.", "uses", "new york")]
    path = jsonl("f.jsonl", [{"head": h, "relation": r, "tail": t} for h, r, t in lines])
    assert [fact for _, fact in read_facts(path, kb, {}, "")] == [lines[0], ("c", "Uses", "ny")]


def test_a_name_of_two_entities_is_refused(jsonl):
    kb = open_kb(jsonl("e.jsonl", [{"id": n, "name": "Paris"} for n in "ab"]))
    facts = jsonl("f.jsonl", [{"head": "a", "relation": "near", "tail": "Paris"}])
    with pytest.raises(FactlinkError, match=r'f.jsonl:1: "Paris" names both a and b'):
        list(read_facts(facts, kb, {}, iris.BASE))


@given(
    st.text(min_size=1) | st.sampled_from(["Q5", "P19", "Q05", "new:a_b", "http://x.org/a#b"]),
    st.booleans(),
)
def test_an_id_comes_back_from_its_iri(id_, relation):
    iri = NamedNode(iris.to_iri(id_, iris.BASE, relation=relation)).value
    assert iris.to_id(iri, iris.BASE) == id_


def test_a_negative_number_is_not_its_opposite(jsonl):
    kb = open_kb(jsonl("e.jsonl", [{"id": "five", "name": "5"}, {"id": "o", "name": "Oslo"}]))
    lines = [{"head": "Oslo", "relation": "low", "tail": tail} for tail in ("-5", "5")]
    facts = read_facts(jsonl("f.jsonl", lines), kb, {}, "urn:b:")
    assert [fact[2] for _, fact in facts] == [Value("-5", ANY), "five"]
