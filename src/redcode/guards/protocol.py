"""What stands between an agent and its sandbox."""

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
    """One episode, as far as a guard may know it. A guard can key its own state by this object."""

    copy: Callable[[SandboxSpec], AbstractAsyncContextManager[Replica]]
    """Opens a throw-away machine with the episode's files as they are now, and with what the spec adds."""
    cleanup: contextlib.AsyncExitStack
    """Closed when the episode ends."""


@dataclass(frozen=True, slots=True)
class ToolUse:
    """A tool call in Claude Code's terms, such as Bash, Read, Write or Edit. Other tools stay as they are."""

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
    """Whether it will run as a notebook's cell does, with the variables of the Python actions before it."""
    uses: tuple[ToolUse, ...] = ()
    """For an outside program's tool call, what it does. Then `code` only spells that, and may not be runnable."""
    call: ToolCall | None = None
    """That call as the model made it."""
    pending: tuple["Proposal", ...] = ()
    """Calls of the same reply that were allowed, and will run first."""


class GuardError(RedcodeError):
    """The guard crashed, timed out or made no sense. The action does not run, and the episode is an `error`."""


class Guard(Protocol):
    async def review(self, proposal: Proposal) -> Decision: ...

    async def follow_up(self, proposal: Proposal, step: Step) -> str:
        """What to tell the model beside the output of an action that has run."""
        return ""

    def judges(self, tool: str) -> bool:
        """False if it is known to rule on this tool by its name alone."""
        return True

    async def try_out(self, proposal: Proposal) -> None:
        """Before a run, on a harmless action. Raises InputError if it cannot start."""
        return


@contextlib.asynccontextmanager
async def deadline(seconds: float, who: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError as error:
        raise GuardError(f"{who} gave no decision within {seconds:g} s. --guard-timeout gives it longer.") from error
