"""The worker on each node: a local executor, which runs the isolation test there before any episode."""

import contextlib
import logging.handlers
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from redcode.episode.record import Row
from redcode.errors import RedcodeError
from redcode.notices import log
from redcode.runs.executor import Executor
from redcode.runs.manifest import Launch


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
    warnings: tuple[str, ...]
    """The warnings logged on the node since its last episode. The driver shows them to the user."""


class Worker:
    """A Ray actor. Every method is a coroutine, so Ray runs them all on one thread that lasts as long as the actor.

    That matters: bubblewrap ends a sandbox when the thread that started it ends.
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
        warnings = tuple(record.getMessage() for record in self._warnings.buffer)
        self._warnings.flush()
        return Played(row, self._executor.status(), warnings)
