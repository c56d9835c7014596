"""Classifying marked pairs from Python."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.data.pairs import Pair, parse_record
from capsnet_jax.data.scoring import report
from capsnet_jax.predictor import Predictor
from factlink.inputs import resources
from factlink_core.corpus.documents import read_id
from factlink_core.nn.batching import chunked

_CHUNK = 1024


@dataclasses.dataclass(frozen=True)
class ScoredRelation:
    relation: str
    score: float


@dataclasses.dataclass(frozen=True)
class Classified:
    id: str | int
    text: str
    relations: list[ScoredRelation]
    """Best first. Empty for NA or Other."""

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


class Classifier:
    """An Att-CapNet or a baseline. `factlink.load_classifier` makes one."""

    def __init__(self, checkpoint: resources.Location) -> None:
        self._trained = TrainedCapsNet.load(resources.checkpoint_path(checkpoint))
        self._predictor = Predictor(self._trained)

    def report(self, pairs: Sequence[Pair]) -> dict[str, Any]:
        """The report of `factlink eval`."""
        return report(self._predictor.results(pairs)) | {"threshold": self._trained.threshold}

    def classify(self, texts: str | Iterable[str | Mapping[str, Any]]) -> Iterator[Classified]:
        """A result for each text, lazily and in order.

        A text has its pair marked as `<e1>…</e1>` and `<e2>…</e2>`, or is a mapping with
        `text`, `head_span`, `tail_span` and optionally `id`.
        """
        return self.classify_records(
            (f"text {number}", dict(item) if isinstance(item, Mapping) else {"text": item})
            for number, item in enumerate([texts] if isinstance(texts, str) else texts, 1)
        )

    def classify_records(
        self, records: Iterable[tuple[str, dict[str, Any]]]
    ) -> Iterator[Classified]:
        """The same for JSON objects, each with the place that an error should name."""
        parsed = (
            (read_id(record, number, place), record.get("text"), parse_record(record, place))
            for number, (place, record) in enumerate(records, 1)
        )
        names = self._trained.relations
        for chunk in chunked(parsed, _CHUNK):
            scores = self._predictor.score([pair for _, _, pair in chunk])
            rows = zip(chunk, scores, self._predictor.decide(scores), strict=True)
            for (id_, text, pair), row, chosen in rows:
                best_first = (index for index in np.argsort(-row) if chosen[index])
                relations = [ScoredRelation(names[i], round(float(row[i]), 4)) for i in best_first]
                yield Classified(id_, text or pair.text, relations)
