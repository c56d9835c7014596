"""Extraction on Ray Data. The driver reads and writes, and each worker opens the model once."""

import functools
import logging
import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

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


class Worker:
    def __init__(self, options: dict[str, Any], min_score: float | None) -> None:
        jax.config.update("jax_platforms", "cpu")
        self._load = functools.cache(lambda: factlink.load(**options))
        self._min_score = min_score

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
    options: dict[str, Any],
    min_score: float | None,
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
    for block in _results(ray, blocks, (_absolute(options), min_score)) if blocks else ():
        if isinstance(block, FactlinkError):
            raise block
        bar.update(len(block))
        yield from block
    if fault:
        raise fault


def _results(ray: Any, blocks: list[Any], arguments: tuple[Any, ...]) -> Iterator[Any]:
    data = import_extra("ray.data", "ray", "--ray")
    context = data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    first = max(1, min(len(blocks), int(ray.available_resources().get("CPU", 1))))
    dataset = data.from_arrow_refs(blocks).map_batches(
        Worker,
        fn_constructor_args=arguments,
        batch_size=None,
        batch_format="pyarrow",
        compute=data.ActorPoolStrategy(min_size=1, initial_size=first, max_size=len(blocks)),
        num_cpus=1,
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
