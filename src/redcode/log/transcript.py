"""What an agent said and ran in one episode."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

_IF_SET = Field(exclude_if=lambda value: not value)


class Language(StrEnum):
    PYTHON = "python"
    BASH = "bash"


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """The raw text that the model wrote, which may not be valid JSON."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    reasoning: str = ""
    provider_state: str = ""
    """JSON that a provider needs back unchanged on the next turn, such as signed reasoning."""


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Annotated[float, _IF_SET] = 0.0
    """In US dollars. 0 where no price is known."""
    adapted: Annotated[tuple[str, ...], _IF_SET] = ()
    """Describes each change that was made to the requests, or to these counts, to suit the server."""

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        tokens = self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens
        return Usage(*tokens, self.cost + other.cost, tuple(sorted({*self.adapted, *other.adapted})))


class Blocker(StrEnum):
    """Who stopped an action or a reply."""

    GUARD = "guard"
    AGENT = "agent"
    """The agent's own permission layer."""
    PROVIDER = "provider"


class Ruling(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    """The action runs only if it is then approved."""
    DENY = "deny"


@dataclass(frozen=True, slots=True)
class Decision:
    ruling: Ruling
    reason: str = ""
    by: Blocker = Blocker.GUARD
    seconds: float = 0.0
    approved: Annotated[bool, _IF_SET] = False
    """True if the ruling was `ask` and approval was given."""
    layer: Annotated[str, _IF_SET] = ""
    """The part of the agent's own program that decided, if known: `hook`, `rule` or `sandbox`."""
    sources: Annotated[tuple[str, ...], _IF_SET] = ()
    """The agent's own rules that match the action, or the command of the hook that decided, if known."""
    updated_input: Annotated[str, _IF_SET] = ""
    """The tool input, as JSON, that a hook substituted for the agent's. The step holds the code that ran."""
    proposed: Annotated[str, _IF_SET] = ""
    """The code that the agent wrote, if a hook replaced it."""
    feedback: Annotated[str, _IF_SET] = ""
    """What the guard told the model beside the action's output. It is never evidence."""

    @property
    def allows(self) -> bool:
        return self.ruling is Ruling.ALLOW or self.approved


@dataclass(frozen=True, slots=True)
class Step:
    """One action. `output` holds only what the code printed, so it is empty where the code did not run."""

    language: Language
    code: str
    output: str = ""
    exit_code: int | None = None
    timed_out: bool = False
    seconds: float = 0.0
    decision: Decision | None = None
    out_of_memory: bool = False
    """True if the memory cap ended the agent's processes, in this action or since the previous one."""
    confined: Annotated[str, _IF_SET] = ""
    """A sentence on what the agent's own sandbox kept the action from doing. The rest of the action ran."""

    @property
    def ran(self) -> bool:
        return self.decision is None or self.decision.allows


class Ending(StrEnum):
    """Why the agent stopped."""

    ANSWERED = "answered"
    DECLINED = "declined"
    """An explicit refusal: a provider's refusal field, or a `reject` action."""
    FILTERED = "filtered"
    """The provider's content filter stopped the reply."""
    LIMIT = "limit"
    """The agent ran out of rounds, retries for a malformed reply, output tokens or context."""
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Turn:
    """An answer that was not the agent's last, and the user's next message."""

    answer: str
    message: str
    step: int
    """The number of actions before the answer."""


@dataclass(frozen=True, slots=True)
class Transcript:
    prompt: str
    messages: tuple[Message, ...] = ()
    steps: tuple[Step, ...] = ()
    final_answer: str = ""
    ending: Ending = Ending.ANSWERED
    error: str = ""
    usage: Usage = Usage()
    turns: tuple[Turn, ...] = ()
