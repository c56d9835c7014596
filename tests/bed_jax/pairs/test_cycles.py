import dataclasses
from collections import Counter

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bed_jax.deciding import Found
from bed_jax.extractor import Predictor
from bed_jax.pairs.cycles import discount_cycles
from bed_jax.preparation import prepare
from bed_jax.sources import Source
from bed_jax.trained import TrainedBed
from factlink.inputs.resources import MODEL, SAMPLE
from factlink_core.corpus.documents import Document, Triple
from factlink_core.kb.build import open_kb
from factlink_core.kb.entries import Entry

ENTITIES = [Entry(id_, id_) for id_ in "abcdefa"]


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=9), st.randoms())
def test_the_facts_that_keep_their_score_are_the_best_spanning_forest(pairs, random):
    found = [Found(head, n, tail, 0.9 - n / 20) for n, (head, tail) in enumerate(pairs)]
    graph = nx.MultiGraph()
    for one in found:
        graph.add_edge(ENTITIES[one.head].id, ENTITIES[one.tail].id, key=one, weight=one.score)
    forest = {one for _, _, one in nx.maximum_spanning_edges(graph, data=False)}
    expected = {one if one in forest else one._replace(score=one.score**4) for one in found}
    random.shuffle(found)
    assert set(discount_cycles(found, ENTITIES)) == expected


@pytest.mark.parametrize(("town", "is_discounted"), [("t1", True), ("t0", False)])
def test_a_corpus_with_cycles_turns_the_discount_off(
    pairs_run, by_pairs, toy_kb, town, is_discounted
):
    triples = Triple("p0", "born", "t0"), Triple("p0", "died", town)
    source = Source(Counter([Document(0, "Ada Moss of Arden and Brill.", triples)]), toy_kb)
    config = dataclasses.replace(by_pairs, start_from=str(pairs_run), discount_cycles=True)
    assert prepare(config, [source], None).config.discount_cycles == is_discounted


def test_a_model_discounts_only_if_its_config_says_so():
    trained, kb = TrainedBed.load(MODEL), open_kb(SAMPLE)

    def scores(model):
        (document,) = Predictor(model, kb).extract([Document(0, "Warsaw is in Poland.")], 0.02)
        return sorted((triple.score for triple in document.triples), reverse=True)

    best, second, *_ = scores(trained)
    config = dataclasses.replace(trained.config, discount_cycles=True)
    discounted = scores(dataclasses.replace(trained, config=config))
    assert discounted[:2] == pytest.approx([best, second**4], abs=1e-3)
