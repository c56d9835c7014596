import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from factlink_core.errors import FactlinkError
from reader_jax.training.lessons import parse_lesson

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "own_corpus.py"
corpus = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
RELATIONS = {
    "ceo": corpus.Relation("P169", "o", "p", ["-employer"]),
    "employer": corpus.Relation("P108", "p", "o", []),
}


def parse(marked):
    return corpus.parse(marked, "news.txt:3", RELATIONS)


def facts(line, key="triples"):
    return [(t["head_span"][0], t["relation"], t["tail_span"][0]) for t in line[key]]


@pytest.fixture(scope="module")
def whole():
    return corpus.read()


def test_the_markup_leaves_the_text_and_spans_on_its_words():
    line = parse("[Zoë Rao|p1] joined [A & B|o1] [1]. {p1 employer o1}\n[She|~p1] left [it|~o1].")
    assert line["text"] == "Zoë Rao joined A & B [1].\nShe left it."
    assert [
        (m["entity"], m["type"], line["text"][slice(*m["span"])]) for m in line["mentions"]
    ] == [
        ("p1", "person", "Zoë Rao"),
        ("o1", "organization", "A & B"),
        ("p1", "reference", "She"),
        ("o1", "reference", "it"),
    ]
    assert facts(line) == [(0, "P108", 15)] and line["complete"]


def test_a_fact_brings_what_it_implies_once():
    line = parse("[Rao|p1] runs [Telmar|o1]. {o1 ceo p1; p1 employer o1}")
    assert facts(line) == [(9, "P169", 0), (0, "P108", 9)]


def test_a_fact_stands_at_its_sentences_mentions_or_else_the_latest_before():
    line = parse(
        "[Telmar|o1] grew. [It|~o1] hired [Rao|p1]. [Rao|p1] said [she|~p1] works there. "
        "{p1 employer o1}"
    )
    it, rao, she = (line["text"].index(word) for word in ("It", "Rao said", "she"))
    assert facts(line) == [(rao, "P108", it), (she, "P108", it)]


def test_a_denied_fact_is_kept_apart():
    line = parse("[Rao|p1] never joined [Telmar|o1]. {!p1 employer o1}")
    assert (facts(line), facts(line, "denied")) == ([], [(0, "P108", 17)])


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("[Rao|p1] said she left.", "unmarked pronoun"),
        ("[She|p1] left.", "lacks its ~"),
        ("[Rao |p1] left.", "outer spaces"),
        ("[Rao|q1] left.", "broken markup"),
        ("[Rao|p1] left. {p1 employer o1", "broken markup"),
        ("[Rao|p1] runs [Telmar|o1]. {p1 runs o1}", "known label"),
        ("[Rao|p1] runs [Telmar|o1]. {p1 ceo o1}", "needs a head of o and a tail of p"),
        ("[Rao|p1] left. {p1 employer o1} [Telmar|o1]", "before any mention of o1"),
    ],
)
def test_a_fault_is_named_with_its_place(marked, message):
    with pytest.raises(FactlinkError, match=f"^news.txt:3: .*{message}"):
        parse(marked)


def test_the_check_lists_every_fault_and_repeat_by_line(tmp_path):
    (path := tmp_path / "a.txt").write_text(
        "It rained\nall day.\n\nHe left.\n\nIt rained\nall day."
    )
    with pytest.raises(FactlinkError, match=r"a.txt:4: .*pronoun.\na.txt:6: it repeats a.txt:1."):
        corpus.read([path])


def test_the_corpus_passes_its_check_and_a_tenth_is_dev(whole):
    assert len(whole) >= 2000
    assert sum(map(corpus.is_dev, whole)) / len(whole) == pytest.approx(0.1, abs=0.02)


def test_the_corpus_has_facts_of_200_relations(whole):
    used = {triple["relation"] for line in whole for triple in line["triples"]}
    assert len(used) >= 200


def test_training_loses_no_mention_or_fact_of_the_corpus(whole):
    for line in whole:
        lesson = parse_lesson(line, line["id"], None)
        assert len(lesson.mentions) == len(line["mentions"]), line["id"]
        assert all(claim.pairs for claim in lesson.claims), line["id"]
