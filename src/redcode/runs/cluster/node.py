"""The driver's handle on one Ray node and its worker."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from redcode.errors import InputError, RedcodeError, SandboxError
from redcode.runs.cluster.worker import Ready, Worker
from redcode.runs.executor import Executor

_UNLIMITED = 1_000_000
"""The driver decides how many episodes a worker gets."""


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
