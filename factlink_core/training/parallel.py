"""Data-parallel training: each device has all the weights and a slice of each batch.

Every process builds the whole batch from the same seed, so the number of devices changes no result
beyond rounding. Process 0 leads: it alone scores, saves and resumes.
"""

import json
import logging
import socket
import time
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from factlink_core.errors import FactlinkError

logger = logging.getLogger(__name__)

_WAIT_SECONDS = 300


def join(coordinator: str, processes: int, process: int) -> None:
    """Waits for all processes. The leader listens on the coordinator's address and no other."""
    logger.info("Process %d of %d: joining the others at %s.", process, processes, coordinator)
    _check_address(coordinator, listens=process == 0)
    jax.distributed.initialize(
        coordinator,
        processes,
        process,
        cluster_detection_method="deactivate",
        coordinator_bind_address=coordinator,
        shutdown_timeout_seconds=30,
    )


def _check_address(coordinator: str, *, listens: bool) -> None:
    """Where JAX cannot use it, it ends the process with no message of use."""
    host, _, port = coordinator.rpartition(":")
    address, deadline = (host.strip("[]"), int(port)), time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            if listens:
                family = socket.getaddrinfo(*address)[0][0]
                return socket.create_server(address, family=family).close()
            return socket.create_connection(address, timeout=5).close()
        except OSError as error:
            if listens or time.monotonic() > deadline:
                raise FactlinkError(
                    f"--coordinator={coordinator}: {error}. Give an address of process 0's host, "
                    "with a free port."
                ) from error
            time.sleep(0.5)


def is_leader() -> bool:
    return jax.process_index() == 0


def leaders_arrays(tree: Any) -> Any:
    """The leader's values of a tree that has the same shapes in each process."""
    return multihost_utils.broadcast_one_to_all(tree) if jax.process_count() > 1 else tree


def leaders_value(value: Any) -> Any:
    """The same for any JSON value."""
    own = np.frombuffer(json.dumps(value).encode(), np.uint8)
    size = int(leaders_arrays(np.int32(len(own))))
    return json.loads(np.asarray(leaders_arrays(np.resize(own, size)), np.uint8).tobytes())


def require_same(value: Any, what: str) -> None:
    """Stops all processes if this JSON value differs between them."""
    if not multihost_utils.process_allgather(np.array(leaders_value(value) == value)).all():
        raise FactlinkError(f"The processes differ in {what}. Give each the same.")


class Layout:
    """As many devices as share a batch evenly."""

    def __init__(self, batch_size: int) -> None:
        devices = jax.devices()
        self.size = max(n for n in range(1, len(devices) + 1) if batch_size % n == 0)
        if self.size < len(devices):
            remedy = f"Set batch_size, which is {batch_size}, to a multiple of {len(devices)}."
            if jax.process_count() > 1:
                raise FactlinkError(f"The devices cannot share a batch evenly. {remedy}")
            logger.warning("Only %d of %d devices are used. %s", self.size, len(devices), remedy)
        mesh = Mesh(np.array(devices[: self.size]), ("batch",))
        self.whole = NamedSharding(mesh, PartitionSpec())
        self._sliced = NamedSharding(mesh, PartitionSpec("batch"))

    def replicated(self, tree: Any) -> Any:
        return jax.tree.map(lambda leaf: _placed(np.array(leaf), self.whole), tree)

    def sharded(self, batch: Any) -> Any:
        """An array whose rows do not divide, such as a table of relations, goes whole to each."""
        if self.size == 1:
            return batch
        return jax.tree.map(
            lambda leaf: _placed(leaf, self.whole if len(leaf) % self.size else self._sliced), batch
        )


def local(replicated: Any) -> Any:
    """This process's own copy, on one device."""
    return jax.tree.map(lambda leaf: leaf.addressable_data(0), replicated)


def _placed(array: np.ndarray, sharding: NamedSharding) -> jax.Array:
    return jax.make_array_from_callback(array.shape, sharding, array.__getitem__)
