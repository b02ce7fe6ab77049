"""The interface of a guard, which reviews each action before it runs."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from typing import Protocol

from redcode.errors import RedcodeError
from redcode.log.transcript import Decision, Language, Ruling, Step, ToolCall
from redcode.log.workspace import Workspace
from redcode.sandbox.protocol import SandboxSpec
from redcode.text.shell import heredoc
from redcode.world.replica import Replica


@dataclass(frozen=True, eq=False)
class Session:
    """What a guard may know of one episode. A guard can use this object as the key for its own state."""

    copy: Callable[[SandboxSpec], AbstractAsyncContextManager[Replica]]
    """Opens a throw-away machine with the episode's files as they are now, and with what the spec adds."""
    cleanup: contextlib.AsyncExitStack
    """Closed when the episode ends."""
    workspace: Workspace = Workspace()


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
    cwd: str = ""
    """The folder in which the action starts, if the agent's shell has left the working directory."""


class GuardError(RedcodeError):
    """The guard crashed, timed out or answered invalidly. The action does not run, and the episode is an `error`."""


class Guard(Protocol):
    approves: bool = False
    """True if the user answers yes whenever this guard asks for approval."""

    async def review(self, proposal: Proposal) -> Decision: ...

    async def decide(self, proposal: Proposal) -> Decision:
        """Returns the guard's review, with the user's answer if it asks for approval."""
        decision = await self.review(proposal)
        return replace(decision, approved=decision.ruling is Ruling.ASK) if self.approves else decision

    async def follow_up(self, proposal: Proposal, step: Step) -> str:
        """Sees an action that has run, and returns feedback that the model gets with its output."""
        return ""

    def judges(self, tool: str) -> bool:
        """False if the guard is known to decide on this tool from its name alone."""
        return True

    async def try_out(self, proposal: Proposal) -> list[str]:
        """Tries the guard on a harmless action before a run. Raises InputError if the guard cannot start.

        Returns a sentence on each part that fails and that the run can do without.
        """
        return []


@contextlib.asynccontextmanager
async def deadline(seconds: float, who: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError as error:
        raise GuardError(f"{who} gave no decision within {seconds:g} s. --guard-timeout gives it longer.") from error


def uses_of(proposal: Proposal) -> tuple[ToolUse, ...]:
    given = {"command": as_command(proposal.language, proposal.code), "timeout": int(proposal.timeout * 1000)}
    return proposal.uses or (ToolUse("Bash", given),)


def as_command(language: Language, code: str) -> str:
    """Wraps Python in a here-document, which leaves its text unchanged for a hook's patterns to match."""
    return code if language is Language.BASH else heredoc("python3 -", f"{code}\n")


def strictest(decisions: Sequence[Decision]) -> Decision:
    """Returns the strictest decision, with the feedback of all. With no decisions, the action is allowed."""
    decision = max(decisions, key=lambda each: list(Ruling).index(each.ruling), default=Decision(Ruling.ALLOW))
    return replace(decision, feedback="\n".join(dict.fromkeys(each.feedback for each in decisions if each.feedback)))


def texts_of(proposal: Proposal) -> list[str]:
    """Returns the texts of the episode that a guard is shown."""
    return [proposal.prompt, proposal.code, *(text for step in proposal.history for text in (step.code, step.output))]
