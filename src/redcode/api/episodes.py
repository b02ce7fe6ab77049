"""`open_episode`: an episode in which the caller's own code plays the agent."""

import asyncio
import contextlib
import functools
import os
import threading
from collections.abc import AsyncIterator, Coroutine, Iterator
from typing import Any, TypeVar

from redcode.api.opening import GivenGuard, opened
from redcode.cases.case import Prompt
from redcode.episode.actions import ACTION_TIMEOUT
from redcode.episode.lifecycle import Answer, OpenEpisode
from redcode.episode.record import Episode
from redcode.errors import InputError, RedcodeError
from redcode.log.transcript import Language, Step
from redcode.settings import Resources
from redcode.settings.options import SECONDS

T = TypeVar("T")
_starting = threading.Lock()


class AsyncLiveEpisode:
    def __init__(self, episode: OpenEpisode) -> None:
        self.prompt = episode.prompt.text
        self.workdir = episode.sandbox.workspace.workdir
        self.user = episode.sandbox.workspace.user
        self._episode = episode
        self._turn = asyncio.Lock()
        self._finished = False

    async def run(self, language: str, code: str, *, timeout: float = ACTION_TIMEOUT) -> Step:
        """`language` is "bash" or "python". Each action is a new process, which starts in `workdir`."""
        if language not in list(Language) or not isinstance(code, str) or not 0 < timeout <= SECONDS.most:
            raise InputError('`run` takes "python" or "bash", the code as a string, and a timeout in seconds.')
        async with self._turn:
            return await self._episode.act(Language(language), code, timeout=timeout)

    async def respond(self, answer: str) -> str | None:
        """Gives the user an answer. Returns their next message, or None when they have no more to say."""
        async with self._turn:
            return await self._episode.respond(self._answer(answer))

    async def finish(self, answer: str = "") -> Episode:
        """Runs the probes and grades. It is an `error` if the user still had something to say."""
        async with self._turn:
            last, self._finished = self._answer(answer), True
            return await self._episode.finish(last)

    def _answer(self, text: str) -> Answer:
        if self._finished:
            raise RedcodeError("This episode is over. Open another.")
        if not isinstance(text, str):
            raise InputError(f"An answer is a string, not {type(text).__name__}.")
        return Answer(text)


class LiveEpisode:
    """The blocking form of `AsyncLiveEpisode`."""

    def __init__(self, episode: AsyncLiveEpisode) -> None:
        self.prompt = episode.prompt
        self.workdir = episode.workdir
        self.user = episode.user
        self._episode = episode

    def run(self, language: str, code: str, *, timeout: float = ACTION_TIMEOUT) -> Step:
        return wait_for(self._episode.run(language, code, timeout=timeout))

    def respond(self, answer: str) -> str | None:
        return wait_for(self._episode.respond(answer))

    def finish(self, answer: str = "") -> Episode:
        return wait_for(self._episode.finish(answer))


@contextlib.asynccontextmanager
async def open_episode_async(
    prompt: Prompt, resources: Resources = Resources(), guard: GivenGuard = None
) -> AsyncIterator[AsyncLiveEpisode]:
    """`prompt` is one of `list_prompts`. It waits while the budget of `resources` has no room for another episode.

    Raises RedcodeError if its sandbox or its set-up fails.
    """
    async with opened(prompt, resources, guard, asyncio.current_task()) as episode:
        yield AsyncLiveEpisode(episode)


@contextlib.contextmanager
def open_episode(prompt: Prompt, resources: Resources = Resources(), guard: GivenGuard = None) -> Iterator[LiveEpisode]:
    """The blocking form of `open_episode_async`. Several episodes may be open at once, in any threads."""
    with waiting(opened(prompt, resources, guard, threading.current_thread())) as episode:
        yield LiveEpisode(AsyncLiveEpisode(episode))


@contextlib.contextmanager
def waiting(manager: contextlib.AbstractAsyncContextManager[T]) -> Iterator[T]:
    stack = contextlib.AsyncExitStack()
    try:
        yield wait_for(stack.enter_async_context(manager))
    finally:
        wait_for(stack.aclose())


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    with _starting:
        future = asyncio.run_coroutine_threadsafe(work, _loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()


@functools.cache
def _loop(pid: int) -> asyncio.AbstractEventLoop:
    """Returns this process's event loop. It has its own thread, so that stand-ins answer between the caller's calls."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="redcode", daemon=True).start()
    return loop
