import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import factlink
from factlink.inputs.resources import SAMPLE, SMALL, find_checkpoint
from factlink_core.kb.build import build_kb
from factlink_core.nn import profiling

CURIE = "Marie Curie was born in Warsaw."
BORN = ("Q7186", "P19", "Q270")
MISSED = pytest.mark.xfail(strict=True, reason="`small` gets this wrong")
SENTENCES = [
    CURIE,
    "Paris is the capital of France.",
    "Frédéric Chopin died in Paris.",
    "Nintendo is headquartered in Kyoto.",
    "Miles Davis played the trumpet.",
    "The official language of Brazil is Portuguese.",
]


def mentions(document):
    return [[document.text[slice(*span)] for _, span in t.ends] for t in document.triples]


def test_the_first_example(small):
    (document,) = small.extract(CURIE)
    (triple,) = document.triples
    assert (triple.fact, triple.head_span, triple.tail_span) == (BORN, (0, 11), (24, 30))
    assert (triple.relation_name, triple.tail_name) == ("place of birth", "Warsaw")
    assert small.threshold <= triple.score <= 1


def test_the_bundled_model_is_small():
    assert find_checkpoint("bundled") == SMALL
    assert sum(path.stat().st_size for path in SMALL.rglob("*") if path.is_file()) < 15e6


def test_blank_documents_keep_their_place(small):
    found = list(small.extract(["", CURIE, " \n", "?", factlink.Document("x", CURIE)]))
    assert [(d.id, len(d.triples)) for d in found] == [
        ("1", 0),
        ("2", 1),
        ("3", 0),
        ("4", 0),
        ("x", 1),
    ]


def test_offsets_count_code_points_through_a_long_document(small):
    (document,) = small.extract(f"😀 İ e\u0301 it rained.\r\n\r\n{CURIE} " * 600)
    assert mentions(document) == [["Marie Curie", "Warsaw"]] * 600
    assert len({triple.head_span for triple in document.triples}) == 600


def test_a_fact_deep_in_a_text_with_no_sentence_end_comes_out_once(small):
    (document,) = small.extract("and so on , " * 150 + CURIE[:-1] + " , and so on" * 150, 0)
    assert [triple.fact for triple in document.triples].count(BORN) == 1
    assert mentions(document)[0] == ["Marie Curie", "Warsaw"]


@settings(max_examples=8)
@given(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=8))
def test_a_result_does_not_depend_on_its_batch(small, texts):
    for together in small.extract(texts):
        (alone,) = small.extract(together.text)
        assert (together.facts, mentions(together)) == (alone.facts, mentions(alone))
        scores = [[triple.score for triple in d.triples] for d in (together, alone)]
        assert scores[0] == pytest.approx(scores[1], abs=2e-4)


@pytest.mark.parametrize("text", [CURIE, ""])
def test_an_endless_input_streams(small, text):
    assert next(small.extract(itertools.repeat(text))).id == "1"


def test_what_comes_before_a_fault_is_not_lost(small):
    found = small.extract([CURIE, None])
    assert next(found).facts == {BORN}
    with pytest.raises(factlink.FactlinkError, match="text 2: it is a NoneType"):
        next(found)


def test_any_kb_works_and_its_relations_limit_the_output(jsonl, tmp_path):
    entities = jsonl(
        "e.jsonl", [{"id": "a", "name": "Odile Varenne"}, {"id": "b", "name": "Kestrow"}]
    )
    relations = jsonl("r.jsonl", [{"id": "P20", "name": "died at"}, {"id": "own", "name": "own"}])
    texts = ["Odile Varenne was born in Kestrow.", "Odile Varenne died in the town of Kestrow."]
    found = factlink.load("small", kb=entities).extract(texts)
    assert [d.facts for d in found] == [{("a", "P19", "b")}, {("a", "P20", "b")}]
    build_kb([entities], relations, tmp_path / "kb")
    found = factlink.load("small", kb=tmp_path / "kb").extract(texts)
    assert [[t.relation_name for t in d.triples] for d in found] == [[], ["died at"]]


@pytest.mark.parametrize(
    "text",
    [
        "Marie Curie was not born in Paris.",
        pytest.param("Was Marie Curie born in Warsaw?", marks=MISSED),
        "The index lists Marie Curie and Warsaw.",
    ],
)
def test_what_is_not_stated_gives_no_fact(small, text):
    assert not next(small.extract(text)).triples


@MISSED
@pytest.mark.parametrize(
    ("text", "relation"),
    [
        ("Odile Varenne died in Kestrow.", "P20"),
        ("Odile Varenne painted. Varenne was born in Kestrow.", "P19"),
    ],
)
def test_a_short_text_with_unknown_names_gives_its_fact_alone(small, text, relation):
    found = next(small.extract(text, new_entities=True))
    assert found.facts == {("new:odile_varenne", relation, "new:kestrow")}


def test_a_name_that_the_kb_lacks_gets_facts_only_with_new_entities(small):
    text = "Odile Varenne was born in Warsaw."
    assert not next(small.extract(text)).triples
    found = next(factlink.load("small").extract(text))
    assert found.facts == {("new:odile_varenne", "P19", "Q270")}


def test_a_surname_goes_to_the_earlier_name_and_a_prior_tells_namesakes_apart(jsonl):
    towns = [{"id": f"t{n}", "name": "Kestrow", "prior": p} for n, p in enumerate([1, 200, 2])]
    people = [{"id": name, "name": f"{name} Varenne"} for name in ("Odile", "Hugo")]
    extractor = factlink.load("small", kb=jsonl("e.jsonl", towns + people))
    for name in ("Odile", "Hugo"):
        found = next(
            extractor.extract(f"{name} Varenne retired early. Varenne was born in Kestrow.")
        )
        assert found.facts == {(name, "P19", "t1")}


def test_an_untrained_relation_is_read_from_its_text_only_when_asked(jsonl, tmp_path):
    relations = [{"id": "P20", "name": "died"}, {"id": "own", "name": "birthplace"}]
    kb = build_kb([SAMPLE / "entities.jsonl"], jsonl("r.jsonl", relations), tmp_path / "kb").path
    assert not next(factlink.load("small", kb=kb).extract(CURIE)).triples
    found = next(factlink.load("small", kb=kb, new_relations=True).extract(CURIE, 0.05))
    assert max(found.triples, key=lambda triple: triple.score).fact == ("Q7186", "own", "Q270")


@pytest.mark.slow
def test_nothing_compiles_after_the_warm_up(tmp_path):
    extractor = factlink.load("small", new_entities=False)
    extractor.warm_up()
    texts = [*SENTENCES * 20, *(f"{CURIE[:-1]} and " * n for n in (1, 4, 7, 12, 20))]
    profile = profiling.Profile(tmp_path, has_trace=True)
    with profiling.profiled(profile):
        assert any(document.triples for document in extractor.extract(texts, 0.3))
    assert profile.compilations == 0
