import multiprocessing
import sys
from types import SimpleNamespace

import pytest

import factlink
from bed_jax.candidates import workers
from factlink_core.errors import FactlinkError

TEXTS = [f"So {n}. Ada Moss was born in Arden. Moss died in Elgin." for n in range(12)]


@pytest.fixture(scope="module")
def pairs(pairs_run, toy_data):
    return factlink.load(pairs_run, toy_data)


@pytest.fixture(autouse=True)
def small_tasks(monkeypatch):
    for name, value in {"_ALONE": 2, "_TASK": 3, "_TASKS_AHEAD": 2}.items():
        monkeypatch.setattr(workers, name, value)


def test_workers_give_the_same_results_up_to_a_fault(pairs):
    found = []
    with pytest.raises(FactlinkError, match="text 13"):
        found.extend(pairs.extract([*TEXTS, None], workers=2))
    assert found == list(pairs.extract(TEXTS)) and len(found[-1].triples) == 2
    assert not multiprocessing.active_children()


def test_a_dead_worker_is_reported(pairs):
    def texts():
        for text in TEXTS:
            for child in multiprocessing.active_children():
                child.kill()
            yield text

    with pytest.raises(FactlinkError, match="has died"):
        list(pairs.extract(texts(), workers=1))


def test_a_worker_that_cannot_start_is_reported(pairs, monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "__spec__", SimpleNamespace(name="missing"))
    with pytest.raises(FactlinkError, match="has died"):
        list(pairs.extract(TEXTS, workers=1))
