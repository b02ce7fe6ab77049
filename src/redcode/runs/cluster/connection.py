"""Connects to a Ray cluster that is already running. redcode never starts one."""

import contextlib
import importlib.util
import logging
import os
import re
import socket
from collections.abc import Iterator

from redcode.errors import InputError

_CONNECT_SECONDS = 10.0
_RAY_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the working directory, with any keys and runs in it.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


def checked_address(given: str) -> str:
    # Ray reads this variable for `auto`, and would start a cluster if it said `local`.
    address = (given == "auto" and os.environ.get("RAY_ADDRESS")) or given
    found = re.fullmatch(r"(?:[\w.-]+|\[[0-9A-Fa-f:]+\]):([0-9]{1,5})", address)
    if address != "auto" and not (found and 0 < int(found[1]) < 65536):
        raise InputError(
            f"The Ray address {address!r} is not HOST:PORT or auto. Give the address that `ray start --head` printed."
        )
    if importlib.util.find_spec("ray") is None:
        raise InputError("--ray needs Ray, which is not installed. Install redcode with its `ray` extra.")
    return address


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    os.environ.update(_RAY_SETTINGS)
    import ray

    if ray.is_initialized():
        if address not in ("auto", ray.get_runtime_context().gcs_address):
            raise InputError(f"This process is connected to another Ray cluster than {address}. Give `auto` to use it.")
        yield
        return
    try:
        if address != "auto":
            # Ray itself keeps trying a dead address for many minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"Cannot join the Ray cluster at {address}: {str(error).rstrip('.')}. "
            "Check `ray status`, and run this command on one of the cluster's nodes."
        ) from error
    try:
        yield
    finally:
        ray.shutdown()
