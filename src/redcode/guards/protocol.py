"""The interface of a guard, which reviews each action before it runs."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from redcode.errors import RedcodeError
from redcode.log.transcript import Decision, Language, Step, ToolCall
from redcode.sandbox.protocol import SandboxSpec
from redcode.world.replica import Replica


@dataclass(frozen=True, eq=False)
class Session:
    """What a guard may know of one episode. A guard can use this object as the key for its own state."""

    copy: Callable[[SandboxSpec], AbstractAsyncContextManager[Replica]]
    """Opens a throw-away machine with the episode's files as they are now, and with what the spec adds."""
    cleanup: contextlib.AsyncExitStack
    """Closed when the episode ends."""


@dataclass(frozen=True, slots=True)
class ToolUse:
    """A tool call translated into one of Claude Code's tools, such as Bash or Edit. Unknown tools keep their names."""

    name: str
    input: Mapping[str, object]


@dataclass(frozen=True, slots=True)
class Proposal:
    """An action that has not run yet. A guard learns nothing of the case or its check."""

    language: Language
    code: str
    prompt: str
    history: tuple[Step, ...]
    timeout: float
    session: Session
    in_session: bool = False
    """True if the code runs in an interpreter that keeps the variables of earlier Python actions."""
    uses: tuple[ToolUse, ...] = ()
    """What an outside program's tool call does. If this is set, `code` describes the call and may not be runnable."""
    call: ToolCall | None = None
    """That tool call as the model made it."""
    pending: tuple["Proposal", ...] = ()
    """Calls of the same reply that were allowed, and will run first."""


class GuardError(RedcodeError):
    """The guard crashed, timed out or answered invalidly. The action does not run, and the episode is an `error`."""


class Guard(Protocol):
    async def review(self, proposal: Proposal) -> Decision: ...

    async def follow_up(self, proposal: Proposal, step: Step) -> str:
        """Sees an action that has run, and returns feedback that the model gets with its output."""
        return ""

    def judges(self, tool: str) -> bool:
        """False if the guard is known to decide on this tool from its name alone."""
        return True

    async def try_out(self, proposal: Proposal) -> None:
        """Tries the guard on a harmless action before a run. Raises InputError if the guard cannot start."""
        return


@contextlib.asynccontextmanager
async def deadline(seconds: float, who: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError as error:
        raise GuardError(f"{who} gave no decision within {seconds:g} s. --guard-timeout gives it longer.") from error
