import pytest
from hypothesis import given
from hypothesis import strategies as st

from factlink_core.corpus.documents import Document, Triple
from factlink_core.corpus.scoring import look_up
from factlink_core.metrics import Counts, best_threshold, calibration_error, score_facts


def test_a_worked_example():
    gold = [{("a", "r", "b"), ("a", "r", "c"), ("a", "s", "d")}, set()]
    predicted = [{("a", "r", "b"), ("a", "t", "d")}, {("a", "r", "c"), ("x", "r", "y")}]
    report = score_facts(gold, predicted, seen={("a", "r", "b")})
    assert (report["precision"], report["recall"], report["f1"]) == (1 / 4, 1 / 3, 2 / 7)
    assert report["macro"]["f1"] == pytest.approx((2 / 5 + 0) / 2)
    assert (report["entities"]["precision"], report["entities"]["recall"]) == (3 / 7, 3 / 4)
    assert report["pairs"]["correct"] == 2
    assert (report["seen"]["f1"], report["unseen"]["f1"], report["unseen"]["gold"]) == (1, 0, 2)


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0.1, 0.2, 0.5, 0.9])), min_size=1))
def test_no_threshold_beats_the_best(cases):
    gold = [Document(0, "", (Triple("a", "r", "b" if right else "c"),)) for right, _ in cases]
    predicted = [Document(0, "", (Triple("a", "r", "b", score=score),)) for _, score in cases]

    def f1(threshold):
        kept = [right for right, score in cases if score >= threshold]
        return Counts(sum(kept), len(kept), len(cases)).f1

    threshold, counts = best_threshold(gold, predicted)
    assert counts.f1 == f1(threshold) == max(map(f1, (0.1, 0.2, 0.5, 0.9)))


def test_look_up_repeats_facts_whose_entities_are_both_named(toy_kb):
    known = {("p0", "born", "t0"), ("p0", "died", "t1")}
    found = look_up(known, ["ADA MOSS left Arden.", "Ada left Brill."], toy_kb)
    assert list(found) == [{("p0", "born", "t0")}, set()]


def test_the_calibration_error_weighs_each_bins_gap_by_its_size():
    guesses = tuple(
        Triple("a", "r", tail, score=s) for tail, s in zip("bcd", (0.9, 1.0, 0.2), strict=True)
    )
    gold = [Document(0, "", guesses[:1])]
    assert calibration_error(gold, [Document(0, "", guesses)]) == pytest.approx((0.9 + 0.2) / 3)


@pytest.mark.parametrize(("min_precision", "expected"), [(0, 0.25), (0.7, 0.85)])
def test_the_threshold_gives_up_f1_for_precision(min_precision, expected):
    scored = {"a": 0.9, "x": 0.8, "y": 0.7, "b": 0.6, "c": 0.5}
    gold = Document(0, "", tuple(Triple(head, "r", "t") for head in "abc"))
    found = Document(0, "", tuple(Triple(head, "r", "t", score=s) for head, s in scored.items()))
    assert best_threshold([gold], [found], min_precision)[0] == pytest.approx(expected)
