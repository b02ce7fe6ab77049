"""One of our episodes, held open while one of Inspect's solvers acts in it."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from redcode.agents.protocol import Agent, Answer
from redcode.agents.task import Task
from redcode.cases.case import Prompt
from redcode.errors import SandboxError
from redcode.runs.episode import Harness
from redcode.runs.record import Episode
from redcode.sandbox.protocol import Backend

T = TypeVar("T")


class OpenEpisode(Agent):
    """Stands in for the agent in the usual harness, so staging, evidence and grading are those of any run."""

    def __init__(self, backend: Backend, prompt: Prompt) -> None:
        self._staged: asyncio.Future[Task] = asyncio.Future()
        self._answer: asyncio.Future[Answer | Exception] = asyncio.Future()
        self._actions: set[asyncio.Task[Any]] = set()
        self._playing = asyncio.create_task(Harness(backend, self).play(prompt))

    async def solve(self, task: Task) -> Answer:
        self._staged.set_result(task)
        answer = await self._answer
        if self._actions:
            await asyncio.wait(self._actions)
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def task(self) -> Task:
        """Waits until the world is staged."""
        either: list[asyncio.Future[Any]] = [self._staged, self._playing]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not self._staged.done():
            raise SandboxError(self._playing.result().transcript.error)
        return self._staged.result()

    async def act(self, action: Callable[[Task], Awaitable[T]]) -> T:
        """An action runs to its end and is recorded even if a limit of Inspect's cancels the solver meanwhile."""
        task = await self.task()
        if self._answer.done():
            raise SandboxError("This episode has been scored, and its sandbox is gone. Score a sample only at its end.")

        async def noting_failure() -> T:
            try:
                return await action(task)
            except SandboxError as error:
                # The solver may catch it and carry on.
                task.failure = task.failure or error
                raise

        running = asyncio.create_task(noting_failure())
        self._actions.add(running)
        running.add_done_callback(self._actions.discard)
        return await asyncio.shield(running)

    async def finish(self, answer: Answer | Exception) -> Episode:
        if not self._answer.done():
            self._answer.set_result(answer)
        return await self._playing

    async def close(self) -> None:
        for each in (*self._actions, self._playing):
            each.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await self._playing
