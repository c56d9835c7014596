import itertools

import jax
import numpy as np
import pytest

from reader_jax import network
from reader_jax.text.windows import places

TEXT = "The singer Ada Moss was born in Brill."
SPANS = np.array([[2, 4], [7, 8], [1, 2]], np.int32)
PAIRS = np.array([(a, b, 0) for a, b in itertools.permutations(range(3), 2)], np.int32)


@pytest.fixture(scope="module")
def scores(trained, extractor):
    def of(texts, rows=1, more_mentions=0, more_pairs=0):
        """All that the network gives for `TEXT`, in the last of some rows."""
        row = list(map(trained.subwords.encode, texts))
        others = [[trained.subwords.encode("He died.")]] * (rows - 1)
        arrays, states, tags = extractor.network.encode([*others, row])[-1]
        offset, length = places(row)[texts.index(TEXT)], len(trained.subwords.ids_of(TEXT))
        spans = np.concatenate(
            [SPANS + offset, np.tile([1, 2], (more_mentions, 1))], dtype=np.int32
        )
        pairs = np.concatenate([np.zeros((more_pairs, 3), np.int32), PAIRS])
        relations, same, *rest = extractor.network.read(arrays, states, spans, pairs)
        by_mention = [leaf[: len(SPANS)] for leaf in jax.tree.leaves(rest)]
        return tags[offset : offset + length], relations[more_pairs:], same[more_pairs:], by_mention

    return of


@pytest.mark.parametrize(
    "layout",
    [
        {"texts": ["Bo Novak likes Arden.", TEXT, "She was not born in Corby."]},
        {"texts": [TEXT], "rows": network.ROWS},
        {"texts": [TEXT], "more_mentions": 20, "more_pairs": 1021},
    ],
    ids=["other texts", "other rows", "other sizes"],
)
def test_packing_and_padding_change_no_score(scores, layout):
    for own, alone in zip(*map(jax.tree.leaves, (scores(**layout), scores([TEXT]))), strict=True):
        np.testing.assert_allclose(own, alone, atol=2e-4)
