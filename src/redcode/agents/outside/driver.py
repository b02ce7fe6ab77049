"""What differs from one outside program to the next: how it is started, and how it reports an action."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from redcode.agents.outside.rendering import render
from redcode.models.payload import Json
from redcode.sandbox.protocol import Upload
from redcode.transcript import Decision, Step, ToolCall

MOUNT = "agent"
INSTALLATION = f"/opt/{MOUNT}"
STATE = "/var/lib/agent"
"""For the program's settings and records, which in its home directory would sit among the cases' targets."""
PORT = 47100
GATEWAY = f"http://127.0.0.1:{PORT}"
PLACEHOLDER_KEY = "added-by-the-gateway"


@dataclass(frozen=True, slots=True)
class Invocation:
    argv: Sequence[str]
    stdin: str
    env: Mapping[str, str] = field(default_factory=dict)
    files: Sequence[Upload] = ()


class Driver(ABC):
    acts_in_prose = False
    """Whether a reply's code block may be an action, in a conversation without tools."""

    @abstractmethod
    def invocation(self, prompt: str) -> Invocation: ...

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

    def denials(self, events: Sequence[Json]) -> Mapping[str, Decision]:
        """What the permission layer stopped, by call id, from the JSON lines that the program printed."""
        return {}

    def results(self, events: Sequence[Json]) -> Mapping[str, str]:
        """Results by call id, from the same lines, for a program that can end without telling the model them."""
        return {}

    def reason(self, result: str) -> str:
        """A denial's reason, from what the model was told of it."""
        return " ".join(result.split())[:300]
