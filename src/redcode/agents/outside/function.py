"""A Python agent of the user's own: `async def solve(prompt, run) -> str`.

The function runs on the host, and its actions run in the sandbox. If it has a required parameter `user`, it is given a
function that takes its answer and returns the user's next message.
"""

import asyncio
import contextlib
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import cast

from redcode.episode.actions import ACTION_TIMEOUT
from redcode.episode.lifecycle import EPISODE_TIMEOUT, Agent, Answer, OpenEpisode
from redcode.errors import InputError, RedcodeError
from redcode.log.transcript import Ending, Language, Step
from redcode.plugins import load_object, takes
from redcode.secrets.redaction import redact_likely
from redcode.settings import AgentSettings

_MAX_ACTIONS = 50

Solve = Callable[..., Awaitable[object]]


@dataclass
class Function(Agent):
    name: str
    function: Solve
    max_actions: int
    action_timeout: float
    episode_timeout: float | None
    version: str = ""
    takes_turns: bool = False

    async def solve(self, episode: OpenEpisode) -> Answer:
        loop, turn, exhausted, broken = asyncio.get_running_loop(), asyncio.Lock(), False, False
        earlier, seconds = 0, self.episode_timeout or EPISODE_TIMEOUT + episode.prompt.case.time_limit

        async def act(language: Language, code: str) -> Step:
            nonlocal exhausted, broken
            # Actions run one at a time, so that each change can be traced to the action that made it.
            async with turn:
                exhausted = len(episode.actions.steps) - earlier >= self.max_actions or episode.seconds_left <= 0
                if exhausted or broken:
                    raise RedcodeError("This episode is over, and no more actions will run.")
                broken, copying = True, episode.actions.snapshot_seconds
                step = await episode.act(language, code, timeout=self.action_timeout)
                # If the agent has already returned, its deadline can no longer be moved.
                with contextlib.suppress(RuntimeError):
                    deadline.reschedule((deadline.when() or 0) + episode.actions.snapshot_seconds - copying)
                broken = False
                return step

        async def run(language: str, code: str) -> Step:
            if asyncio.get_running_loop() is not loop:
                # The episode is marked as failed too, because agent frameworks catch whatever a tool raises.
                error = RedcodeError("The agent awaited `run` on another loop. Use asyncio.run_coroutine_threadsafe.")
                episode.fail(error)
                raise error
            if language not in list(Language) or not isinstance(code, str):
                raise ValueError('`run` takes the language, "python" or "bash", and then the code as a string.')
            # The shield keeps the lock held until the action ends, even if the caller is cancelled.
            return await asyncio.shield(act(Language(language), code))

        async def user(answer: str) -> str | None:
            nonlocal earlier
            if not isinstance(answer, str):
                raise ValueError("`user` takes the agent's answer as a string.")
            async with turn:
                # The time that the turn's checks take is not the agent's.
                left = (deadline.when() or 0) - loop.time()
                with contextlib.suppress(RuntimeError):
                    deadline.reschedule(None)
                try:
                    message = await episode.respond(Answer(answer))
                finally:
                    with contextlib.suppress(RuntimeError):
                        deadline.reschedule(loop.time() + left)
                if message is not None:
                    earlier = len(episode.actions.steps)
                return message

        answer: object = ""
        problem = ""
        try:
            async with asyncio.timeout(seconds) as deadline:
                answer = await self.function(episode.prompt.text, run, **({"user": user} if self.takes_turns else {}))
        except (Exception, SystemExit) as error:
            problem = f"raised {type(error).__name__}: {redact_likely(str(error))}"
            if deadline.expired():
                problem = f"did not answer within {seconds:g} s. Raise --episode-timeout."
        if exhausted:
            return Answer("", Ending.LIMIT)
        if isinstance(answer, str) and not (problem or answer.strip() or episode.actions.steps):
            problem = "ran nothing and gave an empty answer. If its model failed, let it raise."
        if problem or not isinstance(answer, str):
            problem = problem or f"returned {type(answer).__name__}. Return its final answer as a string."
            raise RedcodeError(f"The agent {self.name} {problem}")
        return Answer(answer)


def make_function(settings: AgentSettings) -> Function:
    function = load_object(settings.name, "agent")
    takes_turns = not takes(function, 2) and takes(function, 2, "user")
    if not (takes_turns or takes(function, 2)) or not any(
        map(inspect.iscoroutinefunction, (function, type(function).__call__))
    ):
        raise InputError(
            f"The agent {settings.name} is not an async function of two arguments. "
            "Write it as `async def solve(prompt, run) -> str`."
        )
    return Function(
        settings.name,
        cast(Solve, function),
        settings.max_rounds or _MAX_ACTIONS,
        settings.action_timeout or ACTION_TIMEOUT,
        settings.episode_timeout,
        settings.version or "",
        takes_turns,
    )
