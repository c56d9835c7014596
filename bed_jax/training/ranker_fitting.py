"""Training the ranker on the matches of a corpus."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
import optax
from jaxtyping import Bool, Float

from bed_jax.candidates.lexicon import Lexicon
from bed_jax.candidates.matching import Matcher, new_id
from bed_jax.candidates.mentions import make_finder
from bed_jax.candidates.ranker import Ranker
from bed_jax.config import BedConfig
from bed_jax.training.sources import Source
from factlink_core.errors import FactlinkError
from factlink_core.text.passages import name_key, split_passages
from factlink_core.training import parallel

_DOCUMENTS = 8000
_HIDDEN, _STEPS, _BATCH = 48, 3000, 1024


def learn_ranker(config: BedConfig, sources: Sequence[Source], lexicon: Lexicon) -> Ranker:
    """Fits the ranker to the matches of an even sample of the documents."""
    stride = math.ceil(sum(len(source.documents) for source in sources) / _DOCUMENTS)
    finder, blocks, gold = make_finder(config.mention_finder), [], []
    for source in sources:
        matcher = Matcher(source.kb, lexicon, finder, source.hidden, config.has_new_names)
        for document in list(source.documents)[::stride]:
            wanted = document.named | {
                new_id(name_key(document.text[slice(*span)]))
                for entity, span in document.ends
                if span and entity in source.hidden
            }
            for matches in map(matcher, split_passages(document.text, source.kb.stands_across)):
                blocks.append(matches.features)
                gold += [entity in wanted for entity in matches.entities]
    if not any(gold):
        raise FactlinkError(
            "No training text names an entity of its triples as the knowledge base does. "
            "Check that the two belong together, and add the texts' names as aliases."
        )
    return _fit(np.concatenate(blocks), np.array(gold), config.seed)


def _fit(
    features: Float[np.ndarray, "match feature"], gold: Bool[np.ndarray, " match"], seed: int
) -> Ranker:
    rng = np.random.default_rng(seed)
    weights = {
        "hidden": rng.normal(0, 0.3, (features.shape[1], _HIDDEN)).astype(np.float32),
        "hidden_bias": np.zeros(_HIDDEN, np.float32),
        "output": np.zeros(_HIDDEN, np.float32),
        "output_bias": np.full(1, -3, np.float32),
    }
    optimiser = optax.adamw(optax.cosine_decay_schedule(0.02, _STEPS), weight_decay=0.01)

    def loss(weights: Any, x: jax.Array, y: jax.Array) -> jax.Array:
        return optax.sigmoid_binary_cross_entropy(Ranker(weights)(x), y).mean()

    @jax.jit
    def step(weights: Any, state: Any, x: jax.Array, y: jax.Array) -> tuple[Any, Any]:
        updates, state = optimiser.update(jax.grad(loss)(weights, x, y), state, weights)
        return optax.apply_updates(weights, updates), state

    state = optimiser.init(weights)
    for _ in range(_STEPS):
        rows = rng.integers(len(gold), size=_BATCH)
        weights, state = step(weights, state, features[rows], gold[rows].astype(np.float32))
    # Unlike hosts round differently, and all must find the same candidates.
    return Ranker(jax.device_get(parallel.leaders_arrays(weights)))
