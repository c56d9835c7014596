"""Extraction on Ray Data. The driver reads and writes, and each worker opens the model once."""

import functools
import logging
import os
import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax

import factlink
from factlink.cli.progress import ProgressBar
from factlink.inputs.resources import NAMED, find_checkpoint
from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.extras import import_extra
from factlink_core.nn.batching import chunked

_BLOCK = 300_000
"""The characters that a worker takes at once, and so what is done again if it dies."""


class Job(NamedTuple):
    options: dict[str, Any]
    """Those of `factlink.load`."""
    min_score: float | None
    gpus: float
    """The share of a GPU that each worker takes."""


class Worker:
    def __init__(self, job: Job) -> None:
        if not job.gpus:
            jax.config.update("jax_platforms", "cpu")
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Others may share its GPU.
        self._load = functools.cache(lambda: factlink.load(**job.options))
        self._min_score = job.min_score

    def __call__(self, table: Any) -> Any:
        """Each row is a pickled block of documents, and comes back as their results or a fault."""
        return _table([self._extract(pickle.loads(row)) for row in table["block"].to_pylist()])

    def _extract(self, documents: list[Document]) -> list[Document] | FactlinkError:
        try:
            return list(self._load().extract(documents, self._min_score))
        except FactlinkError as error:
            return FactlinkError(f"On a Ray worker, which needs the same paths: {error}")


def extract_on_ray(
    ray: Any,
    job: Job,
    bar: ProgressBar,
    documents: Iterable[Document],
) -> Iterator[Document]:
    """All the input goes to Ray's object store first, which spills to disk."""
    blocks, sizes, fault = [], 0, None
    try:
        for block in chunked(documents, _BLOCK, lambda document: len(document.text) + 100):
            blocks.append(ray.put(_table([block])))
            sizes += len(block)
    except FactlinkError as error:
        fault = error
    bar.count_documents(sizes)
    job = job._replace(options=_absolute(job.options))
    for block in _results(ray, blocks, job) if blocks else ():
        if isinstance(block, FactlinkError):
            raise block
        bar.update(len(block))
        yield from block
    if fault:
        raise fault


def _results(ray: Any, blocks: list[Any], job: Job) -> Iterator[Any]:
    data = import_extra("ray.data", "ray", "--ray")
    context = data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    free = ray.available_resources()
    by_gpus = free.get("GPU", 0) / job.gpus if job.gpus else len(blocks)
    first = max(1, int(min(len(blocks), free.get("CPU", 1), by_gpus)))
    dataset = data.from_arrow_refs(blocks).map_batches(
        Worker,
        fn_constructor_args=[job],
        batch_size=1,
        batch_format="pyarrow",
        compute=data.ActorPoolStrategy(min_size=1, initial_size=first, max_size=len(blocks)),
        num_cpus=1,
        num_gpus=job.gpus,
    )
    try:
        for table in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
            yield from map(pickle.loads, table["block"].to_pylist())
    except ray.exceptions.RayError as error:
        raise FactlinkError(
            f"--ray: the job failed ({str(error).strip().splitlines()[-1]}). Check that each node "
            "has this version of factlink, and see Ray's logs."
        ) from error


def _table(blocks: list[Any]) -> Any:
    pyarrow = import_extra("pyarrow", "ray", "--ray")
    return pyarrow.table({"block": list(map(pickle.dumps, blocks))})


def _absolute(options: dict[str, Any]) -> dict[str, Any]:
    """A worker has another current folder, and fetches no checkpoint."""
    paths = {"kb": Path(options["kb"])} if options["kb"] else {}
    for key in ("checkpoint", "verifier"):
        if options[key] not in (None, *NAMED):
            paths[key] = find_checkpoint(options[key])
    return options | {key: path.resolve() for key, path in paths.items()}
