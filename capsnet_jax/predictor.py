"""Running a trained Att-CapNet or baseline on pairs."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Float

from capsnet_jax.batches import Tokens, pad
from capsnet_jax.checkpoint import TrainedCapsNet
from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.scoring import Results
from factlink_core.nn import profiling
from factlink_core.nn.batching import round_up

_BATCH_SIZES = 4, 64


class Predictor:
    def __init__(self, trained: TrainedCapsNet) -> None:
        self.trained = trained
        self.params = jax.device_put(trained.params)

        def scores(params: Any, inputs: Any) -> tuple[jax.Array, jax.Array | None]:
            output: Any = trained.model.apply({"params": params}, inputs)
            return output.scores, output.alpha

        self._scores = profiling.jit("scores", scores)

    def score(self, pairs: Sequence[Pair]) -> Float[np.ndarray, "pair relation"]:
        with profiling.stage("tokens"):
            examples = [self.trained.reader(pair) for pair in pairs]
        profiling.trace_once(lambda: self.score_tokens(examples[: 8 * _BATCH_SIZES[-1]]))
        return self.score_tokens(examples)

    def warm_up(self) -> None:
        """Compiles for each shape."""
        texts = ("a " * words + "b" for words in range(1, self.trained.config.window))
        pairs = (Pair(text, (0, 1), (len(text) - 1, len(text))) for text in texts)
        for example in {e.padded_length: e for e in map(self.trained.reader, pairs)}.values():
            for size in _BATCH_SIZES:
                self.score_tokens([example] * size)

    def results(self, pairs: Sequence[Pair]) -> Results:
        scores = self.score(pairs)
        return Results.of(pairs, self.trained.relations, scores, self.decide(scores))

    def score_tokens(self, examples: Sequence[Tokens]) -> Float[np.ndarray, "pair relation"]:
        return self.score_and_attend(examples)[0]

    def score_and_attend(
        self, examples: Sequence[Tokens]
    ) -> tuple[Float[np.ndarray, "pair relation"], list[Float[np.ndarray, " time"]]]:
        """The scores and, if the model routes by attention, each example's alpha in any order."""
        scores, alphas = np.zeros((len(examples), len(self.trained.relations)), np.float32), []
        order = sorted(range(len(examples)), key=lambda index: len(examples[index].ids))
        size = round_up(min(len(order), _BATCH_SIZES[-1]), _BATCH_SIZES)
        for first in range(0, len(order), size):
            rows = order[first : first + size]
            inputs = pad([examples[row] for row in rows], size)
            scored, alpha = jax.device_get(self._scores(self.params, inputs))
            scores[rows] = scored[: len(rows)]
            if alpha is not None:
                alphas += [alpha[n, inputs.mask[n]] for n in range(len(rows))]
        return scores, alphas

    def decide(
        self, scores: Float[np.ndarray, "pair relation"], threshold: float | None = None
    ) -> Bool[np.ndarray, "pair relation"]:
        """Every relation above the threshold or, with `single_label`, the best of them."""
        chosen = scores > (self.trained.threshold if threshold is None else threshold)
        if self.trained.config.single_label:
            chosen &= np.arange(scores.shape[1]) == scores.argmax(axis=1, keepdims=True)
        return chosen
