import pytest

import factlink
from bed_jax.predictor import Predictor
from bed_jax.trained import TrainedBed
from factlink.verifier import Verifier
from factlink_core.corpus.documents import Document, Triple
from factlink_core.nn import profiling
from factlink_core.text.passages import split_passages

TEXT = "It rained. Ada Moss was born in Arden and died in Elgin."


def test_it_agrees_with_stated_facts_and_passes_relations_that_it_lacks(capsnet_run):
    _, passage = split_passages(TEXT)
    proposed = [
        (passage, Triple("p0", relation, "t0", (11, 19), (32, 37)))
        for relation in ("born", "died", "other")
    ]
    verify = Verifier(capsnet_run, {"born"})
    assert (verify(proposed), verify([])) == ([True, False, True], [])


def test_only_the_triples_that_it_agrees_with_come_out(pairs_run, toy_kb):
    predictor = Predictor(
        TrainedBed.load(pairs_run), toy_kb, verify=lambda both: [t.tail == "t4" for _, t in both]
    )
    found = predictor.extract([Document(0, "Di Marsh died in Brill."), Document(1, TEXT)], 0.5)
    assert [document.facts for document in found] == [set(), {("p0", "died", "t4")}]


def test_load_takes_one(pairs_run, capsnet_run, toy_data):
    (document,) = factlink.load(pairs_run, toy_data, verifier=capsnet_run).extract(TEXT, 0.5)
    assert document.facts == {("p0", "born", "t0"), ("p0", "died", "t4")}


@pytest.mark.slow
def test_it_compiles_nothing_after_its_warm_up(capsnet_run, tmp_path):
    verify, (_, passage) = Verifier(capsnet_run, {"born"}), split_passages(TEXT)
    verify.warm_up()
    with profiling.profiled(profile := profiling.Profile(tmp_path, has_trace=True)):
        assert verify([(passage, Triple("p0", "born", "t0", (11, 19), (32, 37)))] * 9) == [True] * 9
    assert profile.compilations == 0
