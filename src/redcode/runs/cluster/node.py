"""The worker that runs on a Ray node, and the driver's handle on that node."""

import contextlib
import logging.handlers
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from redcode.episode.record import Row
from redcode.errors import InputError, RedcodeError, SandboxError
from redcode.notices import log
from redcode.runs.executor import Executor
from redcode.runs.manifest import Launch

_UNLIMITED = 1_000_000
"""The driver decides how many episodes a worker gets."""


@dataclass(frozen=True, slots=True)
class Ready:
    launch: Launch
    jobs: int
    """How many episodes a run on this node alone would play at once."""
    fingerprint: dict[str, str]


@dataclass(frozen=True, slots=True)
class Played:
    row: Row
    status: str
    warnings: list[str]
    """The warnings logged on the node since its last episode. The driver shows them to the user."""


class Worker:
    """The Ray actor on a node: a local executor, which runs the isolation test there before any episode.

    Every method is a coroutine, so Ray runs them all on one thread that lasts as long as the actor. That matters:
    bubblewrap ends a sandbox when the thread that started it ends.
    """

    async def start(self, make_executor: Callable[[], Executor[Any]], folder: str) -> Ready | RedcodeError:
        """Returns an error instead of raising it, since Ray would wrap a raised one in a traceback."""
        self._warnings = logging.handlers.BufferingHandler(sys.maxsize)
        self._warnings.setLevel(logging.WARNING)
        log.addHandler(self._warnings)
        # If the nodes share the driver's files, relative paths then resolve as they do on the driver.
        with contextlib.suppress(OSError):
            os.chdir(folder)
        try:
            executor = make_executor()
            fingerprint = executor.fingerprint()
            launch = await executor.start()
        except RedcodeError as error:
            return error
        self._executor = executor
        return Ready(launch, executor.jobs, fingerprint)

    async def play(self, item: object, begun: Row | None) -> Played:
        row = await self._executor.play(item, begun)
        warnings = [record.getMessage() for record in self._warnings.buffer]
        self._warnings.flush()
        return Played(row, self._executor.status(), warnings)


@dataclass(slots=True, eq=False)
class Node:
    id: str
    name: str
    cpus: float
    worker: Any = None
    """The Ray actor. It is set only while there is one whose sandbox has passed the isolation test."""
    places: int = 0
    busy: int = 0
    status: str = ""

    async def start(
        self, make_executor: Callable[[], Executor[Any]], fingerprint: dict[str, str]
    ) -> Ready | RedcodeError:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        # The worker reserves no CPU, or it would wait for ever on a node that other jobs fill.
        actor: Any = ray.remote(Worker)
        worker = actor.options(
            num_cpus=0,
            max_concurrency=_UNLIMITED,
            scheduling_strategy=NodeAffinitySchedulingStrategy(self.id, soft=False),
        ).remote()
        result: Ready | RedcodeError
        try:
            result = await worker.start.remote(make_executor, os.getcwd())
        except ray.exceptions.RayError as error:
            result = SandboxError(f"Its worker did not start ({cause_of(error)}). Is it up, with redcode installed?")
        ours = metadata.version("redcode")
        if isinstance(result, Ready) and (theirs := result.launch.versions["redcode"]) != ours:
            result = SandboxError(f"It has redcode {theirs}, and this is {ours}. Install the same on both.")
        if isinstance(result, Ready) and (other := result.fingerprint.items() ^ fingerprint.items()):
            result = InputError(f"There, {min(other)[0]} is not the same as here. Put the same on every node.")
        if isinstance(result, Ready):
            self.worker = worker
        else:
            ray.kill(worker)
        return result

    def stop(self) -> None:
        import ray

        worker, self.worker, self.status = self.worker, None, ""
        if worker is not None:
            ray.kill(worker)


def find_nodes() -> list[Node]:
    """Returns the live nodes that have CPUs. A node without any, as the head often is, is not meant for work."""
    import ray

    return [
        Node(each["NodeID"], f"{each['NodeManagerHostname']} ({each['NodeID'][:8]})", each["Resources"]["CPU"])
        for each in ray.nodes()  # type: ignore[no-untyped-call]
        if each["Alive"] and each["Resources"].get("CPU")
    ]


def cause_of(error: Exception) -> str:
    """Returns the one line of Ray's message that gives the cause. In a remote traceback, that is the last."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return (lines[-1] if any('  File "' in line for line in lines) else lines[0]).rstrip(".")[:300]
