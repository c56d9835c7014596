import pytest

import factlink
from capsnet_jax.data.pairs import Pair
from factlink.jobs.verifier import Verifier, _pairs
from factlink_core.corpus.documents import Document, Triple
from factlink_core.nn import profiling

TEXT = "It rained. Ada Moss was born in Arden and died in Elgin."


def proposed(*relations):
    triples = tuple(Triple("p0", r, "t0", (11, 19), (32, 37)) for r in relations)
    return Document(0, TEXT, triples, (("p0", (11, 19)),))


def test_it_agrees_with_stated_facts_and_passes_relations_that_it_lacks(capsnet_run):
    verify = Verifier(capsnet_run, {"born"})
    documents = [proposed("born", "died", "other"), proposed(), proposed("died", "born")]
    assert list(verify(documents)) == [proposed("born", "other"), proposed(), proposed("born")]
    assert list(verify([proposed()])) == [proposed()]


def test_it_reads_the_sentences_from_the_first_mention_to_the_last():
    text = "It rained. Ada Moss painted. She died in Elgin. It snowed."
    (pair,) = _pairs(Document(0, text, (Triple("t4", "r", "p0", (41, 46), (11, 19)),)), None)
    assert pair == Pair("Ada Moss painted. She died in Elgin. ", (30, 35), (0, 8))


def test_load_takes_one(pairs_run, capsnet_run, toy_data):
    (document,) = factlink.load(pairs_run, toy_data, verifier=capsnet_run).extract(TEXT, 0.5)
    assert document.facts == {("p0", "born", "t0"), ("p0", "died", "t4")}


@pytest.mark.slow
def test_it_compiles_nothing_after_its_warm_up(capsnet_run, tmp_path):
    verify = Verifier(capsnet_run, {"born"})
    verify.warm_up()
    with profiling.profiled(profile := profiling.Profile(tmp_path, has_trace=True)):
        assert list(verify([proposed("born")] * 9)) == [proposed("born")] * 9
    assert profile.compilations == 0
