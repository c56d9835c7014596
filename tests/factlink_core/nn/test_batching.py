import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from factlink_core.nn.batching import bucketed, round_up


def test_sizes_double_past_the_last():
    assert [round_up(n, (4, 6)) for n in (0, 4, 5, 7, 12, 13, 25)] == [4, 4, 6, 12, 12, 24, 48]


@given(st.lists(st.integers(0, 3)), st.integers(1, 5))
def test_each_example_is_in_one_batch_of_its_bucket(buckets, size):
    batches = bucketed(buckets, size, np.random.default_rng(0))
    assert sorted(i for batch in batches for i in batch) == list(range(len(buckets)))
    assert all(len(b) <= size and len({buckets[i] for i in b}) == 1 for b in batches)
