import itertools

import jax
import numpy as np
import pytest

from factlink_core.nn import precision
from reader_jax import network
from reader_jax.text.windows import places

TEXT = "The singer Ada Moss was born in Brill."
SPANS = (2, 4), (7, 8), (1, 2)
PAIRS = list(itertools.permutations(range(3), 2))


@pytest.fixture(scope="module")
def scores(trained, extractor):
    def of(texts, rows=1, more_mentions=0, more_pairs=0):
        """All that the network gives for `TEXT`, in the last of some rows."""
        row = list(map(trained.subwords.encode, texts))
        encoded = extractor.network.encode(
            [*[[trained.subwords.encode("He died.")]] * (rows - 1), row]
        )
        offset, length = places(row)[texts.index(TEXT)], len(trained.subwords.ids_of(TEXT))
        others = [(number, 1, 2) for number in range(rows) for _ in range(more_mentions)]
        mentions = np.array([*others, *((rows - 1, a + offset, b + offset) for a, b in SPANS)])
        before = [(n, n, 0) for n in range(len(others)) for _ in range(more_pairs)]
        pairs = np.array([*before, *((a + len(others), b + len(others), 0) for a, b in PAIRS)])
        relations, same, *rest = extractor.network.read(encoded, mentions, pairs)()
        by_mention = [leaf[len(others) :] for leaf in jax.tree.leaves(rest)]
        tags = encoded.tags[rows - 1, offset : offset + length]
        return tags, relations[len(before) :], same[len(before) :], by_mention

    return of


@pytest.mark.parametrize(
    "layout",
    [
        {"texts": ["Bo Novak likes Arden.", TEXT, "She was not born in Corby."]},
        {"texts": [TEXT], "rows": 3, "more_mentions": 2, "more_pairs": 63},
        {"texts": [TEXT], "more_mentions": 20, "more_pairs": 51},
    ],
    ids=["other texts", "other rows", "other sizes"],
)
def test_packing_and_padding_change_no_score(scores, layout):
    for own, alone in zip(*map(jax.tree.leaves, (scores(**layout), scores([TEXT]))), strict=True):
        np.testing.assert_allclose(own, alone, atol=2e-4)


def test_a_short_row_scores_as_a_full_one(scores, monkeypatch):
    whole = scores([TEXT])
    monkeypatch.setattr(network, "_SHORT_ROW", 24)
    for own, alone in zip(*map(jax.tree.leaves, (scores([TEXT]), whole)), strict=True):
        np.testing.assert_allclose(own, alone, atol=2e-4)


def test_bfloat16_changes_the_logits_only_slightly(scores):
    with precision.using("bfloat16"):
        rounded = scores([TEXT])[1]
    assert 1e-5 < np.abs(rounded - scores([TEXT])[1]).max() < 0.1


@pytest.mark.parametrize(
    ("count", "sizes"), [(0, []), (3, [1, 1, 1]), (14, [6, 8]), (17, [1, 8, 8])]
)
def test_batches_hold_every_row_in_order(count, sizes):
    batches = list(network.in_batches(range(count), 8))
    assert list(map(len, batches)) == sizes and list(itertools.chain(*batches)) == list(
        range(count)
    )
