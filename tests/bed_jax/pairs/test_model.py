import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from bed_jax.checkpoint import TrainedBed
from bed_jax.encoders import Memory
from bed_jax.pairs.loss import Targets, pair_loss
from bed_jax.pairs.model import Links
from bed_jax.variants import make_extractor
from factlink_core.corpus.documents import Document

TEXT = "Bo Lindqvist was born in Arden and died in Elgin."


@pytest.fixture(scope="module")
def extractor(pairs_run, toy_kb):
    return make_extractor(TrainedBed.load(pairs_run), toy_kb)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(1, 3)), min_size=6, max_size=6))
def test_a_link_is_a_softmax_over_overlapping_mentions_and_none(extractor, ranges):
    trained, log_odds = extractor.trained, np.linspace(-3, 4, 6, dtype=np.float32)
    mentions = np.array([(start, start + length) for start, length in ranges])
    h_e, present = np.zeros((1, 6, trained.config.width), np.float32), np.arange(6) != 4
    memory = Memory(None, None, h_e, present[None], mentions[None], log_odds[None])
    links = extractor.predictor.model.bind({"params": trained.params}).link(memory, 0.0)
    odds = np.exp(trained.params["link_logit"]["bias"] + trained.params["ranker_weight"] * log_odds)
    for row in np.flatnonzero(present):
        rivals = [bool(set(range(*mentions[row])) & set(range(*other))) for other in mentions]
        expected = odds[row] / (1 + odds[rivals & present].sum())
        assert np.exp([links.yes[0, row], links.no[0, row]]) == pytest.approx(
            [expected, 1 - expected], abs=1e-5
        )


def test_a_pairs_scores_depend_on_no_other_slot_and_on_no_padding(extractor):
    short, long = (
        next(extractor.read([Document(0, text)])).sentence for text in (TEXT, "so " * 40 + TEXT)
    )
    predictor, every = extractor.predictor, list(range(len(short.candidates.entities)))
    ((_, alone),) = predictor.relate(*predictor.link([short])[:2], [[2, 0]])
    ((_, among),) = predictor.relate(*predictor.link([long, short])[:2], [[], every + every])
    np.testing.assert_allclose(alone, among[[2, 0]][:, [2, 0]], atol=1e-5)


def test_pairing_only_likely_candidates_loses_no_triple(extractor):
    (every,), (likely,) = (extractor.extract([Document(0, TEXT)], low) for low in (0, 0.5))
    assert likely.facts == {("p1", "born", "t0"), ("p1", "died", "t4")}
    assert likely.triples == tuple(triple for triple in every.triples if triple.score >= 0.5)


def test_the_loss_weighs_a_relation_by_whether_its_corpus_labels_it():
    logits, facts = (
        np.array([1.0, -2.0]).reshape(1, 1, 1, 2),
        np.array([0.25, 0]).reshape(1, 1, 1, 2),
    )
    links = Links(*np.log([[[0.8, 0.3]], [[0.2, 0.7]]]))
    targets = Targets(
        log_weight=None,
        link=np.array([[1, 0]]),
        link_weight=np.array([[1, 0.5]]),
        slots=None,
        facts=facts,
        pair_weight=np.array([2, 0.1]).reshape(1, 1, 1, 2),
        labelled=np.array([[True, False]]),
    )
    relating = 2 * (0.25 * np.log(expit(1)) + 0.75 * np.log(expit(-1))) + 0.1 * np.log(expit(2))
    expected = -(np.log(0.8) + 0.5 * np.log(0.7) + relating)
    assert jax.jit(pair_loss)(links, logits, targets)[0] == pytest.approx(expected, rel=1e-5)
