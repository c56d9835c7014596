import json

from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.data.datasets import read_splits
from capsnet_jax.data.scoring import report
from capsnet_jax.predictor import Predictor


def test_the_saved_model_has_the_dev_score_of_its_run(capsnet_run, toy_data):
    trained = TrainedCapsNet.load(capsnet_run)
    rows = map(json.loads, (capsnet_run / "metrics.jsonl").read_text().splitlines())
    scored = report(Predictor(trained).results(read_splits(toy_data).dev))
    assert scored["f1"] == max(row["dev_f1"] for row in rows) > 0.95
    assert trained.threshold == float(trained.params["B"]) != 0.5
