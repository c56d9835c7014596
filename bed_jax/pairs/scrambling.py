"""Other tokens in place of all names, so that a fact must be read from the words around them."""

from collections import defaultdict

import numpy as np

from bed_jax.encoders import mention_mask
from bed_jax.training.task import Batch
from factlink_core.text.vocabulary import Vocabulary


class Scrambler:
    """Letters go for letters and digits for as many digits. Letter case and punctuation stay."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        kinds = defaultdict(list)
        for id_, token in enumerate(vocabulary.tokens):
            if (piece := token.removeprefix("##")).isalnum():
                kinds[len(piece) if piece.isdigit() else 0].append(id_)
        self._kinds, self._size = list(map(np.array, kinds.values())), len(vocabulary)

    def __call__(self, batch: Batch, rng: np.random.Generator) -> None:
        """Changes gold mentions and all entities' texts in place, so that they still match."""
        other = np.arange(self._size)
        for ids in self._kinds:
            other[ids] = rng.permutation(ids)
        sentences, packed = batch.sentences, batch.entities
        is_named = (mention_mask(sentences) & (batch.targets.link[..., None] > 0.5)).any(axis=1)
        is_entity = packed.entity < batch.relations.text[0]
        for tokens, chosen in ((sentences.tokens, is_named), (packed.tokens, is_entity)):
            tokens[chosen, 0] = other[tokens[chosen, 0]]
