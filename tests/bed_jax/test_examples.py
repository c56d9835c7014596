import dataclasses
from collections import Counter

import numpy as np
import pytest

from bed_jax.batches import Sentence
from bed_jax.candidates.finder import EVIDENCE, Candidates
from bed_jax.checkpoint import TrainedBed
from bed_jax.examples import End, Example, Gold, draw, make_examples, pad_targets, roles
from bed_jax.training.preparation import prepare
from bed_jax.training.sampling import blank_descriptions
from bed_jax.training.sources import Source
from factlink_core.corpus.documents import Document, Triple
from factlink_core.kb.entries import Entry

ENTITIES = tuple(Entry(f"e{i}", f"name {i}", "thing" if i % 4 else "") for i in range(20))


def example(tail=ENTITIES[1], tail_mention=(1, 2), entities=ENTITIES):
    """Candidate i stands at word i, and all its evidence is i."""
    rows = np.arange(len(entities))
    evidence = np.repeat(rows[:, None], len(EVIDENCE), axis=1).astype(np.float16)
    candidates = Candidates(entities, np.stack([rows, rows + 1], axis=1), evidence)
    sentence = Sentence(np.ones((30, 2), int), np.arange(31), candidates)
    return Example(sentence, (Gold(End("e0", (0, 1)), 0, End(tail.id, tail_mention)),))


@pytest.fixture(scope="module")
def examples_of(published, toy_kb):
    def make(text, *triples, **changes):
        source = Source(Counter([Document(0, text, triples)]), toy_kb)
        return make_examples(source, prepare(dataclasses.replace(published, **changes), [source]))

    return make


def ids(example):
    return [entity.id for entity in example.sentence.candidates.entities]


def facts(example):
    return {(triple.head.entity, triple.tail.entity) for triple in example.triples}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ada Moss was born in Arden.", ["p0", "t0"]),
        ("Ada Moss was born near Brill and Corby.", ["p0", "t1", "t0"]),
        ("Ada Moss was born there.", ["p0", "t0"]),
        ("She was born there.", ["p0", "t0"]),
    ],
)
def test_a_missing_gold_entity_is_added_and_replaces_none(examples_of, text, expected):
    (found,) = examples_of(text, Triple("p0", "born", "t0"), candidates=2)
    assert ids(found) == expected and facts(found) == {("p0", "t0")}
    assert found.sentence.candidates.entities[-1] == Entry("t0", "Arden", "town")


def test_the_published_model_loses_no_triple_across_sentences(examples_of):
    text = "It rained in Corby. Ada Moss was born. Di Marsh died. It was in Brill."
    triples = Triple("p0", "born", "t0"), Triple("p3", "died", "t1", (39, 47), (64, 69))
    found = examples_of(text, *triples)
    assert list(map(facts, found)) == [set(), {("p0", "t0")}, {("p3", "t1")}, set()]


def test_names_alone_hides_the_description_of_an_added_entity_too(examples_of):
    (found,) = examples_of("Ada Moss was born.", Triple("p0", "born", "t0"), descriptions=False)
    assert found.sentence.candidates.entities == (Entry("p0", "Ada Moss"), Entry("t0", "Arden"))


def test_sampling_keeps_the_gold_candidates_before_the_best():
    late = dataclasses.replace(example(), triples=(Gold(End("e18", None), 0, End("e19", None)),))
    assert {"e18", "e19"} < set(ids(draw(late, 3, np.random.default_rng(0))[0]))


def test_the_repeats_of_one_gold_entity_do_not_crowd_out_the_other():
    crowded = example(tail_mention=(6, 7), entities=(ENTITIES[0],) * 5 + (ENTITIES[1],) * 2)
    drawn, _ = draw(crowded, 2, np.random.default_rng(0))
    assert drawn.sentence.candidates.mentions.tolist() == [[0, 1], [6, 7]]


@pytest.mark.parametrize("tie_mentions", [False, True])
def test_a_hidden_entity_is_no_candidate_and_has_no_triple(bed_run, toy_kb, caplog, tie_mentions):
    triples = Triple("p0", "born", "t0"), Triple("p0", "died", "t4")
    document = Document(0, "Ada Moss was born in Arden and died in Elgin.", triples)
    trained = TrainedBed.load(bed_run)
    config = dataclasses.replace(trained.config, tie_mentions=tie_mentions)
    source = Source(Counter([document]), toy_kb, frozenset(["t0"]))
    with caplog.at_level("INFO", "bed_jax"):
        (found,) = make_examples(source, dataclasses.replace(trained, config=config))
    assert {entity.id for entity in found.sentence.candidates.entities} == {"p0", "t4"}
    assert [t.tail.entity for t in found.triples] == ["t4"] and not caplog.text


def test_sampled_candidates_estimate_the_full_softmax():
    rng, odds = np.random.default_rng(0), np.linspace(3, 0.1, 20)
    totals = []
    for _ in range(600):
        drawn, log_weight = draw(example(ENTITIES[15]), 9, rng)
        rows = [ENTITIES.index(entity) for entity in drawn.sentence.candidates.entities]
        assert len(set(rows)) == 9 and log_weight[rows.index(15)] == 0
        totals.append(odds[rows] @ np.exp(log_weight))
    assert np.mean(totals) == pytest.approx(odds.sum(), rel=0.02)


def test_a_blank_description_says_nothing_about_being_a_tail():
    blanked = blank_descriptions(
        [example().sentence] * 1000, [roles(example())] * 1000, 0.4, np.random.default_rng(0)
    )
    blank = np.array([[not e.description for e in b.candidates.entities] for b in blanked])
    assert (blank[:, 1].mean(), blank[:, 2:].mean()) == pytest.approx((0.4, 0.4), abs=0.04)


@pytest.mark.parametrize(("mention", "right"), [((2, 3), [2]), (None, [1, 2])])
def test_with_no_span_every_mention_of_the_entity_is_right(mention, right):
    twice = example(tail_mention=mention, entities=(*ENTITIES[:2], ENTITIES[1]))
    empty = dataclasses.replace(twice, triples=())
    targets = pad_targets([twice, empty], [np.zeros(3)] * 2, (3, 2, 4))
    assert targets.length.tolist() == [1, 0, -1]
    assert np.flatnonzero(targets.right[0, 0, 1]).tolist() == right


def test_triples_go_to_their_sentences_and_the_rest_are_reported(bed_run, toy_kb, caplog):
    triples = (
        Triple("p0", "born", "t0", (0, 8), (21, 26)),
        Triple("p3", "died", "t1"),
        Triple("p0", "died", "t1", (0, 8), (45, 50)),
        Triple("p3", "born", "t4", (28, 36), (45, 50)),
    )
    document = Document(
        0, "Ada Moss was born in Arden. Di Marsh died in Brill.", triples, place="f:7"
    )
    with caplog.at_level("INFO", "bed_jax"):
        examples = make_examples(Source(Counter([document]), toy_kb), TrainedBed.load(bed_run))
    assert [[t.tail.entity for t in e.triples] for e in examples] == [["t0"], ["t1"]]
    assert "2 training triples are left out" in caplog.text and "f:7" in caplog.text
