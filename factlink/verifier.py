"""The two papers joined: BED proposes a triple, and Att-CapNet must find its relation too."""

import logging
from collections.abc import Sequence, Set
from pathlib import Path

from capsnet_jax.data.pairs import Pair
from capsnet_jax.predictor import Predictor
from capsnet_jax.trained import TrainedCapsNet
from factlink_core.corpus.documents import Triple
from factlink_core.errors import FactlinkError
from factlink_core.text.passages import Passage

logger = logging.getLogger(__name__)


class Verifier:
    def __init__(self, checkpoint: Path, relations: Set[str]) -> None:
        self._predictor = Predictor(TrainedCapsNet.load(checkpoint))
        self._columns = {id_: n for n, id_ in enumerate(self._predictor.trained.relations)}
        if not (shared := relations & self._columns.keys()):
            raise FactlinkError(
                f"{checkpoint}: it has none of the model's relations, so it can verify nothing. "
                "Train it on a corpus with the same relation ids."
            )
        logger.info(
            "Verifier: %s, for %d of %d relations.", checkpoint, len(shared), len(relations)
        )

    def warm_up(self) -> None:
        self._predictor.warm_up()

    def __call__(self, proposed: Sequence[tuple[Passage, Triple]]) -> list[bool]:
        """Whether to keep each triple. One of a relation that it does not know is kept."""
        pairs = [_pair(passage, triple) for passage, triple in proposed]
        chosen = self._predictor.decide(self._predictor.score(pairs))
        return [
            triple.relation not in self._columns or bool(row[self._columns[triple.relation]])
            for (_, triple), row in zip(proposed, chosen, strict=True)
        ]


def _pair(passage: Passage, triple: Triple) -> Pair:
    start, end = passage.span(0, len(passage.words))
    head, tail = ((span[0] - start, span[1] - start) for _, span in triple.ends if span)
    return Pair(passage.document[start:end], head, tail)
