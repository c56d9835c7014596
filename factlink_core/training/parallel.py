"""Data-parallel training: each device has all the weights and a slice of each batch.

Every process builds the whole batch from the same seed, so the number of devices changes no result
beyond rounding. Process 0 leads: it alone scores, saves and resumes.
"""

import contextlib
import ipaddress
import json
import logging
import signal
import socket
import time
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from factlink_core.errors import FactlinkError

logger = logging.getLogger(__name__)

_JOIN_SECONDS = 300
_LEAVE_SECONDS = 10
"""How long a process that has failed waits for the others, before JAX ends them all."""


@contextlib.contextmanager
def joined(coordinator: str, processes: int, process: int) -> Iterator[None]:
    """Waits for all processes, before and after. The leader listens on this address alone."""
    logger.info("Process %d of %d: joining the others at %s.", process, processes, coordinator)
    (_require_listening if process == 0 else _await_leader)(coordinator)
    jax.config.update("jax_enable_preemption_service", False)  # It would take over SIGTERM.
    jax.distributed.initialize(
        coordinator,
        processes,
        process,
        cluster_detection_method="deactivate",
        coordinator_bind_address=coordinator,
        shutdown_timeout_seconds=_LEAVE_SECONDS,
    )
    _connect_devices()
    yield
    _anywhere(False)  # The leader may still be saving.


def _address(coordinator: str) -> tuple[str, int]:
    host, _, port = coordinator.rpartition(":")
    return host.strip("[]"), int(port)


def _unusable(coordinator: str, cause: object) -> FactlinkError:
    """JAX would end the process with no message of use."""
    return FactlinkError(
        f"--coordinator={coordinator}: {cause}. Give the address at which the others reach process "
        "0's host, or localhost if all run on one, with a free port."
    )


def _require_listening(coordinator: str) -> None:
    host, port = _address(coordinator)
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        numbers = [str(address[0]) for *_, address in found]
        is_hidden = all(ipaddress.ip_address(number).is_loopback for number in numbers)
        if is_hidden and host not in ("localhost", *numbers):
            cause = f"on this host that name means {numbers[0]}, which no other host can reach"
            raise _unusable(coordinator, cause)
        socket.create_server((host, port), family=found[0][0]).close()
    except OSError as error:
        raise _unusable(coordinator, error) from error


def _await_leader(coordinator: str) -> None:
    deadline = time.monotonic() + _JOIN_SECONDS
    while True:
        try:
            return socket.create_connection(_address(coordinator), timeout=5).close()
        except OSError as error:
            if time.monotonic() > deadline:
                raise _unusable(coordinator, error) from error
            time.sleep(0.5)


def _connect_devices() -> None:
    """Uses each group of devices once, while the processes are still in step.

    On CPUs, a group's first collective waits only 30 seconds for its members.
    """
    size = jax.device_count()
    try:
        require_same(None, "nothing")
        jax.jit(jax.numpy.sum)(Layout(size).sharded(np.zeros(size))).block_until_ready()
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        raise FactlinkError(
            f"The processes cannot reach each other ({error}). Check the firewall, and that each "
            "host's hosts file gives its own name an address that the others can reach."
        ) from error


@contextlib.contextmanager
def stopping_together() -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether any process of several has been interrupted.

    One that left by itself would fail the others. A second signal, or any in a run of one process,
    interrupts at once.
    """
    if jax.process_count() == 1:
        yield lambda: False
        return
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield lambda: _anywhere(bool(received))
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _anywhere(is_so: bool) -> bool:
    return bool(multihost_utils.process_allgather(np.array(is_so)).any())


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
    if _anywhere(leaders_value(value) != value):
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
