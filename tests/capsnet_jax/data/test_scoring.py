import numpy as np
import pytest

from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.scoring import Results, report
from capsnet_jax.data.semeval import official_score, score_answers


def results(gold, scores, relations=("r", "s"), entities=None):
    pairs = [
        Pair("ab", (0, 1), (1, 2), frozenset(labels), (str(entities[i] if entities else i), "t"))
        for i, labels in enumerate(gold)
    ]
    return Results.of(pairs, list(relations), np.array(scores), np.array(scores) > 0.5)


def test_a_wrong_direction_and_a_missing_answer_both_count():
    gold = ["A(e1,e2)", "A(e2,e1)", "B(e1,e2)", "B(e1,e2)", "Other"]
    scores = official_score(gold, ["A(e1,e2)", "A(e1,e2)", "B(e1,e2)", None, "A(e1,e2)"])
    assert scores["f1"] == pytest.approx((2 / 5 + 2 / 3) / 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "f1"), [("1", 64.09), ("2", 6.35), ("3", 11.11), ("5", 44.44), ("_attblstm", 83.13)]
)
def test_the_official_scorers_figures(real_data, name, f1):
    folder = real_data / "semeval" / "scored"
    scores = score_answers(folder / f"answer_key{name}.txt", folder / f"proposed_answer{name}.txt")
    assert round(100 * scores["f1"], 2) == f1


def test_held_out_scores_by_sentence_and_by_entity_pair():
    scores = [[0.9, 0.1], [0.2, 0.8], [0.3, 0.0]]
    scored = report(results([{"r"}, {"r"}, {"unseen"}], scores, entities=[0, 0, 1]))
    assert (scored["precision"], scored["recall"]) == (1 / 2, 1 / 3)
    assert scored["pr_area"] == pytest.approx((1 + 2 / 4) / 3)
    assert (scored["entity_pairs"]["precision"], scored["entity_pairs"]["recall"]) == (1 / 2, 1 / 2)


def test_the_best_threshold_lies_between_right_and_wrong():
    assert results([{"r"}, {"s"}], [[0.4, 0.1], [0.2, 0.3]]).best_threshold() == pytest.approx(0.25)
