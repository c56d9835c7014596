import dataclasses
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bed_jax.checkpoint import TrainedBed
from bed_jax.pairs.examples import make_example
from bed_jax.pairs.views import Swapper, draw, pad_targets
from bed_jax.training.sources import Source, read_source
from factlink_core.corpus.documents import Document, Triple
from factlink_core.kb.build import open_kb

TEXT = "Ada Moss was born in Arden and died in Elgin."
BORN = Triple("p0", "born", "t0", (0, 8), (21, 26))
MENTIONS = ("p0", (0, 8)), ("t0", (21, 26)), ("t4", (39, 44))


@pytest.fixture(scope="module")
def trained(pairs_run):
    return TrainedBed.load(pairs_run)


@pytest.fixture(scope="module")
def example_of(trained, toy_kb):
    def make(document, hidden=frozenset()):
        ((_, (part,)),) = read_source(Source(Counter([document]), toy_kb, hidden), trained)
        return make_example(document, part, {"born": 0, "died": 1}, np.ones(2, bool), 0.25)[0]

    return make


def slot_ids(example):
    return [example.sentence.candidates.entities[row].id for row in example.slots]


def facts(example):
    ids = slot_ids(example)
    return {(ids[head], relation, ids[tail]) for head, tail, relation in example.facts.tolist()}


@pytest.mark.parametrize(
    ("labels", "weight"),
    [
        ({}, 0.25),
        ({"mentions": MENTIONS}, 0.25),
        ({"aligned": True}, np.float16(0.15)),
        ({"complete": True}, 1),
        ({"complete": True, "mentions": MENTIONS}, 1),
        ({"complete": True, "mentions": MENTIONS[:2]}, 0.25),
    ],
)
def test_an_unlabelled_pair_is_a_sure_negative_only_where_the_corpus_is_complete(
    example_of, labels, weight
):
    example = example_of(Document(0, TEXT, (BORN,), **labels))
    ada, arden, elgin = map(slot_ids(example).index, ("p0", "t0", "t4"))
    assert facts(example) == {("p0", 0, "t0")}
    assert example.pair_weight[ada, [ada, arden, elgin], 0].tolist() == [0, 1, weight]


def test_a_fact_is_not_denied_at_another_mention_of_its_entities(example_of):
    example = example_of(Document(0, TEXT.replace("Elgin", "Arden"), (BORN,), complete=True))
    assert slot_ids(example) == ["p0", "t0", "t0"]
    assert example.pair_weight[0, :, 0].tolist() == [0, 1, 0]


def test_with_no_span_every_mention_is_right(example_of):
    example = example_of(Document(0, TEXT.replace("Elgin", "Arden"), (Triple(*BORN.fact),)))
    assert example.facts.tolist() == [[0, 1, 0], [0, 2, 0]]


def test_with_no_span_a_name_does_not_take_the_mention_of_another(trained, jsonl):
    names = {"a": "Arden, Elgin", "e": "Elgin", "p": "Ada Moss"}
    kb = open_kb(jsonl("e.jsonl", [{"id": id_, "name": name} for id_, name in names.items()]))
    triples = Triple("p", "born", "a"), Triple("p", "died", "e")
    document = Document(0, "Ada Moss was born in Arden, and died in Elgin.", triples)
    ((_, (part,)),) = read_source(Source(Counter([document]), kb), trained)
    example, _ = make_example(document, part, {"born": 0, "died": 1}, np.ones(2, bool), 1)
    found = example.sentence.candidates
    pairs = [
        (e.id, part.passage.text(*m)) for e, m in zip(found.entities, found.mentions, strict=True)
    ]
    assert ("a", "Elgin") in pairs
    linked = {pairs[row] for row in np.flatnonzero(example.link)}
    assert linked == {("p", "Ada Moss"), ("a", "Arden"), ("e", "Elgin")}


def test_a_hidden_entity_is_taught_as_a_new_one(example_of):
    example = example_of(Document(0, TEXT, (BORN,)), hidden={"p0"})
    assert facts(example) == {("new:ada_moss", 0, "t0")}
    assert "p0" not in {entity.id for entity in example.sentence.candidates.entities}


def test_an_entity_with_no_span_is_never_hidden(toy_kb):
    source = Source(Counter([Document(0, TEXT, (Triple(*BORN.fact, (0, 8)),))]), toy_kb)
    assert source.hiding(1, needs_spans=True).hidden == {"p0"}
    assert source.hiding(1).hidden == {"p0", "t0"}


@given(st.integers(0, 1000))
def test_a_swapped_name_keeps_its_tokens_its_entity_and_its_fact_together(
    example_of, trained, seed
):
    other = dataclasses.replace(BORN, head="p1", tail="t3", head_span=(0, 12), tail_span=(25, 32))
    donor = example_of(Document(0, "Bo Lindqvist was born in Dunmore.", (other,)))
    rng = np.random.default_rng(seed)
    view = Swapper([donor])(draw(example_of(Document(0, TEXT, (BORN,))), 3, 6, rng), 40, rng)
    sentence, targets = view.sentence, pad_targets([view], (1, 6, 3, 2))
    ((head, tail, relation),) = np.argwhere(targets.facts[0])
    names = [sentence.candidates.entities[row].name for row in (head, tail)]
    assert relation == 0 and names in (["Bo Lindqvist", "Arden"], ["Ada Moss", "Dunmore"])
    for row, name in zip((head, tail), names, strict=True):
        start, end = sentence.word_starts[sentence.candidates.mentions[row]]
        assert np.array_equal(sentence.tokens[start:end], trained.vocabulary.encode(name.split()))
        assert targets.link[0, row] == 1
