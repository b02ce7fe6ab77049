"""An adapter holds what differs between outside programs: how to start one, and how it reports its actions."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from redcode.agents.outside import project_files, tool_calls
from redcode.agents.outside.lines import Lines
from redcode.agents.outside.rules import Rule
from redcode.errors import RedcodeError
from redcode.guards.hooks.matching import TOOLS
from redcode.guards.hooks.settings import Event, Hooks
from redcode.guards.protocol import ToolUse
from redcode.log.transcript import Decision, Ruling, Step, ToolCall
from redcode.sandbox.login import Login
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import Upload
from redcode.sandbox.toolbox import Toolbox
from redcode.secrets.redaction import redact_likely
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

    in_project: Sequence[Upload] = ()
    """The project's settings. Each replaces a file of the task's."""
    imported: Sequence[Upload] = ()
    """The project's files that those settings need. The task's own take precedence."""
    toolbox: Toolbox = field(default_factory=Toolbox)

    async def install(self, sandbox: Sandbox) -> list[str]:
        """Writes the files, as the agent's own. Returns the paths that are new in the project."""
        await self.toolbox.link(sandbox)
        new = await project_files.install(sandbox, self.in_project, self.imported)
        if sandbox.login.agent.is_root:
            await sandbox.write(self.files)
            return new
        # Only root could make the folder for its state by itself.
        await sandbox.write([Upload(STATE, None), *self.files])
        home = f"{sandbox.workspace.home}/"
        in_home = (each.path.removeprefix(home) for each in self.files if each.path.startswith(home))
        await sandbox.hand_over([STATE, *new, *(home + path.partition("/")[0] for path in in_home)])
        return new


class ConversationError(RedcodeError):
    """The program reported a failure, or broke its protocol."""


class Adapter(ABC):
    acts_in_prose = False
    """True if the program may run the code blocks of a reply, when its requests offer no tools."""
    converses = True
    """True if the program accepts later messages from the user, and answers to its requests for approval."""

    toolbox = Toolbox()
    """The programs that it needs besides its installation, as for the user's hooks."""
    has_sandbox = False
    """True if the program runs commands in a sandbox of its own."""

    keeps_folder = False
    """True if a `cd` holds for the program's later commands."""
    submit = ""
    """The command with which the model must end its turn, if it needs one."""

    own_hooks = Hooks()
    """The user's hooks, which the program runs itself."""
    hook_shell = ""
    """The shell that runs those hooks, if it is not /bin/sh."""
    hook_tools: tuple[str, ...] = TOOLS
    """The program's main tools, by the names that its hooks see."""
    rules: tuple[Rule, ...] = ()
    """The user's rules that deny or ask, which the program applies itself."""
    left_out: tuple[str, ...] = ()
    """One sentence for each part of the user's settings that is not used in the sandbox."""

    login = Login()

    @property
    def workdir(self) -> str:
        return self.login.workspace.workdir

    @property
    def may_leave_sandbox(self) -> bool:
        """Whether the model may ask to run a command outside the program's sandbox, if its tool has a way."""
        return True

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

    def attributed(self, decision: Decision, call: ToolCall, result: str) -> Decision:
        """Returns the program's own decision with the rules or the hook behind it."""
        workspace, uses = self.login.workspace, self.hook_uses(call)
        if decision.layer == "hook":
            hooks = {each.command for use in uses for each in self.own_hooks.matching(Event.BEFORE, use, workspace)}
            said = decision.reason.partition(". Command:")[0]
            named = hooks if len(hooks) == 1 else {e for e in hooks if e in result or (said and said in e)}
            return replace(decision, sources=tuple(map(redact_likely, sorted(named))))
        # A rule that asks denies where there is nobody to ask.
        for ruling in () if decision.layer == "sandbox" else (decision.ruling, Ruling.ASK):
            rules = [each for each in self.rules if each.ruling is ruling]
            if named := {each.text for each in rules for use in self.uses(call) if each.fits(use, workspace)}:
                return replace(decision, layer="rule", sources=tuple(sorted(named)))
        return decision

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
