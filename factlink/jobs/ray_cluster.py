"""Joining the Ray cluster in `RAY_ADDRESS`, or starting one that stays on this machine."""

import contextlib
import logging
import os
import sys
from collections.abc import Iterator
from typing import Any

import jax

from factlink_core.errors import FactlinkError
from factlink_core.extras import import_extra

LOCAL = {
    # With this, on any system, Ray listens on loopback and does not look for its outer address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Even so it asks the clouds' metadata servers where it runs. A proxy with no host stops that.
    "http_proxy": "http://",
    "no_proxy": "localhost,127.0.0.1",
}
"""The environment of a local cluster."""


@contextlib.contextmanager
def connected(*, needs_gpu: bool = False) -> Iterator[Any]:
    """Gives the module `ray`. What it prints, as when a worker dies, stays out of the results."""
    jax.config.update("jax_platforms", "cpu")  # The driver runs no model, so it takes no GPU.
    with contextlib.redirect_stdout(sys.stderr):
        ray = _connect()
        try:
            if needs_gpu and not ray.cluster_resources().get("GPU"):
                raise FactlinkError("--ray_gpus: the cluster has no GPU. Add one, or leave it out.")
            yield ray
        finally:
            ray.shutdown()


def _connect() -> Any:
    address = os.environ.get("RAY_ADDRESS") or "local"
    environment, options = (LOCAL, {"include_dashboard": False}) if address == "local" else ({}, {})
    try:
        with _added(environment):
            ray = import_extra("ray", "ray", "--ray")
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise FactlinkError(
            f"--ray: the cluster at {address} cannot be used ({str(error).splitlines()[0]}). "
            "Check RAY_ADDRESS, or unset it for a local cluster."
        ) from error
    return ray


@contextlib.contextmanager
def _added(environment: dict[str, str]) -> Iterator[None]:
    before = {key: os.environ[key] for key in environment.keys() & os.environ.keys()}
    os.environ.update(environment)
    try:
        yield
    finally:
        for key in environment:
            del os.environ[key]
        os.environ.update(before)
