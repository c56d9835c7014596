import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factlink_core.errors import FactlinkError
from factlink_core.nn.batching import bucketed, overlapped, round_up


def test_sizes_double_past_the_last():
    assert [round_up(n, (4, 6)) for n in (0, 4, 5, 7, 12, 13, 25)] == [4, 4, 6, 12, 12, 24, 48]


@given(st.lists(st.integers(0, 3)), st.integers(1, 5))
def test_each_example_is_in_one_batch_of_its_bucket(buckets, size):
    batches = bucketed(buckets, size, np.random.default_rng(0))
    assert sorted(i for batch in batches for i in batch) == list(range(len(buckets)))
    assert all(len(b) <= size and len({buckets[i] for i in b}) == 1 for b in batches)


def job(log, name, steps):
    for step in range(steps):
        log.append((name, step))
        yield
    log.append((name, "end"))


def test_a_job_starts_before_the_earlier_one_takes_its_next_step():
    log = []
    assert not list(overlapped(job(log, name, 2) for name in "ab"))
    assert log == [("a", 0), ("b", 0), ("a", 1), ("b", 1), ("a", "end"), ("b", "end")]


@given(st.lists(st.none() | st.integers(0, 4)))
def test_an_item_waits_for_the_jobs_before_it_and_comes_out_despite_a_fault(plan):
    log, given_out = [], []

    def stream():
        yield from (n if steps is None else job(log, n, steps) for n, steps in enumerate(plan))
        raise FactlinkError("broken")

    with pytest.raises(FactlinkError, match="broken"):
        for item in overlapped(stream()):
            assert all((n, "end") in log for n in range(item) if plan[n] is not None)
            given_out.append(item)
    assert given_out == [n for n, steps in enumerate(plan) if steps is None]
    for step in range(4):
        names = [name for name, own in log if own == step]
        assert names == sorted(names)


@pytest.mark.parametrize("steps", range(4))
def test_nothing_behind_a_failed_job_comes_out(steps):
    def failing():
        yield from job([], "failing", steps)
        raise FactlinkError("broken")

    stream = ["before", failing(), "behind", *(job([], n, 3) for n in range(5))]
    results = overlapped(stream)
    assert next(results) == "before"
    with pytest.raises(FactlinkError, match="broken"):
        next(results)


def test_a_stream_with_no_more_jobs_holds_no_item_back():
    items = itertools.count()
    assert next(overlapped(itertools.chain([job([], "a", 3)], items))) == 0
    assert next(items) < 10
