"""What differs from one outside program to the next: how it is started, and how it reports an action."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from redcode.agents.outside import tool_uses
from redcode.agents.outside.lines import Lines
from redcode.agents.outside.rendering import render
from redcode.errors import RedcodeError
from redcode.guards.hooks.matching import TOOLS
from redcode.guards.hooks.settings import Hooks
from redcode.guards.protocol import ToolUse
from redcode.log.transcript import Step, ToolCall
from redcode.sandbox.protocol import Upload
from redcode.text.payload import Json

MOUNT = "agent"
INSTALLATION = f"/opt/{MOUNT}"
STATE = "/var/lib/agent"
"""For the program's settings and records, which in its home directory would sit among the cases' targets."""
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
    """All of its input, for a program that holds no conversation."""


class ConversationError(RedcodeError):
    """The program reported a failure, or broke its protocol."""


class Operator(Protocol):
    """The person at the program's keyboard, to whom an adapter passes on what the program says."""

    prompt: str
    approves: bool
    """Whether a request about an action will be approved."""

    async def next_message(self) -> str | None:
        """Once the program has ended its turn."""

    def approve(self, call_id: str, about: str, reason: str = "", layer: str = "", *, hint: bool = False) -> bool:
        """`about` holds the action's text, by which it is found if the id is not the model's.

        A `hint` is passed over if it fits no one call.
        """

    def denied(self, call_id: str, reason: str = "", layer: str = "") -> None:
        """The program's own hook or rule has stopped a call."""

    def reported(self, call_id: str, result: str) -> None: ...

    def hook_ended(self, exit_code: int, complaint: str) -> None:
        """One of the user's own, that could have stopped a call."""

    def fail(self, error: Exception) -> None:
        """Makes the episode an `error`, unless harm was done."""


class Adapter(ABC):
    acts_in_prose = False
    """Whether a reply's code block may be an action, in a conversation without tools."""
    converses = True
    """Whether it takes later turns, and answers to its requests for approval."""

    packages: tuple[str, ...] = ()
    """Debian's, that the user's hooks need."""

    own_hooks = Hooks()
    """The user's, which the program runs itself."""
    hook_shell = ""
    """What it runs them with, if not with /bin/sh."""
    hook_tools: tuple[str, ...] = TOOLS
    """Its main tools, as those hooks know them."""
    left_out: tuple[str, ...] = ()
    """A sentence on each part of the user's settings that it runs without."""

    @abstractmethod
    def invocation(self, prompt: str) -> Invocation: ...

    async def talk(self, lines: Lines, operator: Operator) -> None:
        """Until the user has no more to say. Raises ConnectionError if the program ends before that."""
        raise ConversationError("it takes its prompt in one piece")

    def uses(self, call: ToolCall) -> list[ToolUse]:
        return tool_uses.uses_of(call)

    def hook_uses(self, call: ToolCall) -> list[ToolUse]:
        """As its own hooks are shown the call."""
        return self.uses(call)

    def with_input(self, call: ToolCall, updated: Json) -> ToolCall | None:
        return tool_uses.with_input(call, updated)

    def steps(self, call: ToolCall, result: str | None) -> list[Step]:
        """`result` is what the program told the model, if it told it anything."""
        rendering = render(call)
        if rendering is None:
            return []
        step = Step(rendering.language, rendering.code)
        return [self.completed(step, call, result) if result is not None and rendering.prints else step]

    def completed(self, step: Step, call: ToolCall, result: str) -> Step:
        """The step with what its code printed, less whatever the program wrapped around that."""
        return Step(step.language, step.code, result)

    def original(self, call: ToolCall, result: str, asides: Mapping[str, str]) -> str:
        """What the tool gave, if a model rewrote that into `result`. `asides` are side requests, by their replies."""
        return result

    def reason(self, result: str) -> str:
        """A denial's reason, from what the model was told of it."""
        return " ".join(result.split())[:300]
