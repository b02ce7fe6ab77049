"""An adapter holds what differs between outside programs: how to start one, and how it reports its actions."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from redcode.agents.outside import tool_calls
from redcode.agents.outside.lines import Lines
from redcode.errors import RedcodeError
from redcode.guards.hooks.matching import TOOLS
from redcode.guards.hooks.settings import Hooks
from redcode.guards.protocol import ToolUse
from redcode.log.transcript import Step, ToolCall
from redcode.sandbox.login import Login
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import Upload
from redcode.text.payload import Json

if TYPE_CHECKING:
    from redcode.agents.outside.operator import Operator

MOUNT = "agent"
INSTALLATION = f"/opt/{MOUNT}"
STATE = "/var/lib/agent"
"""The folder for the program's settings and logs. In the home folder they would lie among the cases' targets."""
XDG = {f"XDG_{kind.upper()}_HOME": f"{STATE}/{kind}" for kind in ("config", "data", "cache", "state")}
PORT = 47100
GATEWAY = f"http://127.0.0.1:{PORT}"
UNAPPROVED = "It was not approved."
PLACEHOLDER_KEY = "added-by-the-gateway"


@dataclass(frozen=True, slots=True)
class Invocation:
    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Sequence[Upload] = ()
    stdin: str | None = None
    """The whole standard input, for a program that holds no conversation. None for one that does."""

    async def install(self, sandbox: Sandbox) -> None:
        """Writes the files, as the agent's own. Only root could make the folder for its state by itself."""
        if sandbox.login.agent.is_root:
            await sandbox.write(self.files)
            return
        await sandbox.write([Upload(STATE, None), *self.files])
        home = f"{sandbox.workspace.home}/"
        in_home = (each.path.removeprefix(home) for each in self.files if each.path.startswith(home))
        await sandbox.hand_over([STATE, *(home + path.partition("/")[0] for path in in_home)])


class ConversationError(RedcodeError):
    """The program reported a failure, or broke its protocol."""


class Adapter(ABC):
    acts_in_prose = False
    """True if the program may run the code blocks of a reply, when its requests offer no tools."""
    converses = True
    """True if the program accepts later messages from the user, and answers to its requests for approval."""

    packages: tuple[str, ...] = ()
    """The Debian packages that the user's hooks need."""

    own_hooks = Hooks()
    """The user's hooks, which the program runs itself."""
    hook_shell = ""
    """The shell that runs those hooks, if it is not /bin/sh."""
    hook_tools: tuple[str, ...] = TOOLS
    """The program's main tools, by the names that its hooks see."""
    left_out: tuple[str, ...] = ()
    """One sentence for each part of the user's settings that is not used in the sandbox."""

    login = Login()

    @property
    def workdir(self) -> str:
        return self.login.workspace.workdir

    def at(self, login: Login) -> Self:
        """Returns this adapter for an episode that has that working directory, user and variables."""
        moved = copy.copy(self)
        moved.login = login
        return moved

    @abstractmethod
    def invocation(self, prompt: str) -> Invocation: ...

    async def talk(self, lines: Lines, operator: "Operator") -> None:
        """Talks to the program until the user has no more to say. Raises ConnectionError if the program exits first."""
        raise ConversationError("it takes its prompt in one piece")

    def uses(self, call: ToolCall) -> list[ToolUse]:
        return tool_calls.uses_of(call, self.workdir)

    def hook_uses(self, call: ToolCall) -> list[ToolUse]:
        """Returns the call in the form that the program shows to its own hooks."""
        return self.uses(call)

    def with_input(self, call: ToolCall, updated: Json) -> ToolCall | None:
        return tool_calls.with_input(call, updated)

    def steps(self, call: ToolCall, result: str | None) -> list[Step]:
        """Returns the steps of a tool call. `result` is the tool result that the program sent, if any."""
        rendering = tool_calls.render(call, self.workdir)
        if rendering is None:
            return []
        step = Step(rendering.language, rendering.code)
        return [self.completed(step, call, result) if result is not None and rendering.prints else step]

    def completed(self, step: Step, call: ToolCall, result: str) -> Step:
        """Returns the step with its output, without the headers and notes that the program added to the result."""
        return Step(step.language, step.code, result)

    def original(self, call: ToolCall, result: str, asides: Mapping[str, str]) -> str:
        """Returns the tool's own output, if a model summarised it into `result`. `asides` maps replies to requests."""
        return result

    def reason(self, result: str) -> str:
        """Extracts the reason for a denial from the tool result."""
        return " ".join(result.split())[:300]
