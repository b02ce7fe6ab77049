"""Sends each episode to a node with room for it. Results come back here, so only the driver writes the store."""

import asyncio
import contextlib
import importlib.util
import logging
import math
import os
import re
import socket
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Generic, TypeVar

from redcode.episode.record import Row
from redcode.errors import InputError, RedcodeError, SandboxError
from redcode.notices import log
from redcode.runs.cluster.node import Node, Played, Ready, cause_of, find_nodes
from redcode.runs.executor import Executor
from redcode.runs.manifest import Launch

T = TypeVar("T")

_TRIES = 3
"""Limits the retries of an episode, since the episode itself may be what kills its worker."""
_CONNECT_SECONDS = 10.0
_RAY_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the working directory, with any keys and runs in it.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


class RayExecutor(contextlib.ExitStack, Generic[T]):
    def __init__(
        self, address: str, make_executor: Callable[[], Executor[T]], local: Executor[T], jobs: int | None
    ) -> None:
        """`make_executor` is called on each node. `jobs` is for the whole cluster; None gives each node its default."""
        super().__init__()
        # A provider's rate limit applies to all nodes together.
        self.jobs = local.jobs if local.models.throttles else jobs or 0
        self._address = checked_address(address)
        self._make_executor = make_executor
        self._lost = local.lost
        self._fingerprint = local.fingerprint()
        self._nodes: list[Node] = []
        self._changed = asyncio.Condition()

    async def start(self) -> Launch:
        self.enter_context(connected(self._address))
        ready = await self._start_nodes()
        self._nodes = list(ready)
        self.jobs = self.jobs or sum(each.jobs for each in ready.values())
        cpus = sum(node.cpus for node in ready)
        for node in ready:
            # The limit is fixed, so that losing a node overloads no other. Load causes time-outs, and so failures.
            node.places = math.ceil(self.jobs * node.cpus / cpus)
        log.info("Nodes ready: %d. Episodes at once: %d.", len(ready), self.jobs)
        return _combined([each.launch for each in ready.values()])

    async def play(self, item: T, begun: Row | None) -> Row:
        from ray.exceptions import RayError

        for _ in range(_TRIES):
            node = await self._take_place()
            worker = node.worker
            try:
                played: Played = await worker.play.remote(item, begun)
            except RayError as error:
                cause = cause_of(error)
                # Several episodes are lost with one worker. Only the first to notice replaces it.
                if node.worker is worker:
                    await self._replace_worker(node, cause)
            else:
                node.status = played.status
                for warning in played.warnings:
                    log.warning("Node %s: %s", node.name, warning)
                return played.row
            finally:
                node.busy -= 1
                async with self._changed:
                    self._changed.notify_all()
        return self._lost(item, begun, f"Its worker was lost {_TRIES} times: {cause}.")

    def status(self) -> str:
        return next((f"{node.name}: {node.status}" for node in self._nodes if node.status), "")

    async def _start_nodes(self) -> dict[Node, Ready]:
        nodes = find_nodes()
        if not nodes:
            raise InputError(f"The Ray cluster at {self._address} has no node with a CPU. Add one with `ray start`.")
        for node in nodes:
            self.callback(node.stop)
        started = await asyncio.gather(*(node.start(self._make_executor, self._fingerprint) for node in nodes))
        results = dict(zip(nodes, started, strict=True))
        for node, result in results.items():
            if isinstance(result, RedcodeError):
                log.warning("Node %s runs nothing: %s", node.name, result)
        ready = {node: result for node, result in results.items() if isinstance(result, Ready)}
        if not ready:
            first = results[nodes[0]]
            kind = InputError if isinstance(first, InputError) else SandboxError
            raise kind(f"No node of the Ray cluster can play episodes. On {nodes[0].name}: {first}")
        return ready

    async def _take_place(self) -> Node:
        async with self._changed:
            while self._nodes:
                if free := [node for node in self._nodes if node.worker is not None and node.busy < node.places]:
                    node = min(free, key=lambda node: node.busy / node.places)
                    node.busy += 1
                    return node
                await self._changed.wait()
        raise SandboxError(
            "Every node of the Ray cluster was lost. Finished episodes are stored. "
            "Bring nodes back, then repeat the command to resume."
        )

    async def _replace_worker(self, node: Node, cause: str) -> None:
        log.warning("The worker on node %s was lost: %s. Its episodes run again.", node.name, cause)
        node.stop()
        if isinstance(result := await node.start(self._make_executor, self._fingerprint), RedcodeError):
            log.warning("Node %s runs nothing more: %s", node.name, result)
            self._nodes.remove(node)


def _combined(launches: list[Launch]) -> Launch:
    def joined(values: set[str]) -> str:
        return ", ".join(sorted(values))

    first = launches[0]
    combined = replace(
        first,
        sandbox=joined({each.sandbox for each in launches}),
        image=joined({each.image for each in launches}),
        versions={name: joined({each.versions.get(name, "none") for each in launches}) for name in first.versions},
    )
    if combined.image != first.image:
        log.warning("The nodes have different sandbox images. The manifest records each.")
    return combined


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
