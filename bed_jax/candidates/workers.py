"""Finding candidates in other processes, while this one runs the model. They import no JAX."""

import gc
import itertools
import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

from bed_jax.candidates.finder import CandidateFinder, Candidates
from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.kb.store import KnowledgeBase
from factlink_core.nn.batching import chunked
from factlink_core.text.passages import Passage

Searched = tuple[Passage, Candidates] | Document
MakeFinder = Callable[[KnowledgeBase], CandidateFinder]

_ALONE = 256
"""So many items are searched here first, so that a short text starts no process."""
_TASK, _TASKS_AHEAD = 128, 10

_find: CandidateFinder


def search(items: Iterable[Passage | Document], find: CandidateFinder) -> Iterator[Searched]:
    """Each passage with its candidates, and each document as it is."""
    return ((item, find(item)) if isinstance(item, Passage) else item for item in items)


def search_in_workers(
    items: Iterator[Passage | Document],
    find: CandidateFinder,
    make_finder: MakeFinder,
    workers: int,
) -> Iterator[Searched]:
    """The same. Where it would wait for them, this process takes a share too."""
    yield from search(itertools.islice(items, _ALONE), find)
    pool, fault = None, None
    pending: deque[tuple[list[Passage | Document], Future[list[Candidates]]]] = deque()
    chunks, ahead = chunked(items, _TASK), max(_TASKS_AHEAD, 2 * workers)
    try:
        while True:
            try:
                chunk = next(chunks)
            except StopIteration:
                break
            except FactlinkError as error:  # It is due after all that stood before it.
                fault = error
                break
            pool = pool or _pool(workers, make_finder, find.kb.path)
            passages = [item for item in chunk if isinstance(item, Passage)]
            if sum(not future.done() for _, future in pending) < ahead:
                future = pool.submit(_search, [passage.alone() for passage in passages])
            else:
                future = Future()
                future.set_result(list(map(find, passages)))
            pending.append((chunk, future))
            if pending[0][1].done() or len(pending) > 3 * ahead:
                yield from _finished(*pending.popleft())
        while pending:
            yield from _finished(*pending.popleft())
    except BrokenProcessPool as error:
        raise FactlinkError(
            "A process that finds candidates has died, perhaps for lack of memory. Run the "
            "command again with fewer --workers, or with 0."
        ) from error
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    if fault:
        raise fault


def _finished(
    chunk: list[Passage | Document], future: Future[list[Candidates]]
) -> Iterator[Searched]:
    found = iter(future.result())
    return ((item, next(found)) if isinstance(item, Passage) else item for item in chunk)


def _pool(workers: int, make_finder: MakeFinder, kb: Path) -> ProcessPoolExecutor:
    """Through the pipe, so large an argument would block for ever if a child died at its start."""
    context = multiprocessing.get_context("spawn")
    shared = context.RawArray("B", pickle.dumps(make_finder))
    return ProcessPoolExecutor(workers, context, _start, (shared, kb))


def _start(make_finder: Any, kb: Path) -> None:
    global _find
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(100_000)
    _find = pickle.loads(make_finder)(KnowledgeBase(kb))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _search(passages: list[Passage]) -> list[Candidates]:
    return list(map(_find, passages))
