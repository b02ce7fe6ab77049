"""What an agent needs from a language model."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Protocol

from redcode.errors import RedcodeError
from redcode.log.transcript import Message, Usage
from redcode.settings import AgentSettings
from redcode.text.markup import spoken

RETRIES_OF_A_BLANK = 2
"""A blank reply is retried less often than a server error, since each one is billed."""


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, object]
    """A JSON Schema."""


def as_json(tools: Sequence[Tool]) -> str:
    return json.dumps(list(map(asdict, tools)))


@dataclass(frozen=True, slots=True)
class Sampling:
    """None leaves a setting to the provider."""

    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    reasoning_effort: str | None = None

    @classmethod
    def of(cls, settings: AgentSettings) -> "Sampling":
        return cls(settings.temperature, settings.top_p, settings.max_tokens, settings.reasoning_effort)


class Preference(Sampling):
    """Sampling that redcode chose, not the user. If a model refuses it, the request is sent again without it."""


class Stop(StrEnum):
    END = "end"
    LENGTH = "length"
    """Cut at the output limit."""
    REFUSAL = "refusal"
    """The model declined, and the provider marked it as a refusal."""
    FILTER = "filter"
    """The provider's filter stopped the request or the reply."""
    OVERFLOW = "overflow"
    """The conversation no longer fits the model's context."""


@dataclass(frozen=True, slots=True)
class Reply:
    message: Message
    stop: Stop = Stop.END
    usage: Usage = Usage()
    detail: str = ""
    """The provider's explanation of a `FILTER` or `OVERFLOW`. These are not the model's words."""

    @property
    def is_blank(self) -> bool:
        """Whether the reply ended normally with no tool call and no text other than reasoning."""
        return self.stop is Stop.END and not self.message.tool_calls and not spoken(self.message.content).strip()


class ModelError(RedcodeError):
    """This request failed for good. Its episode is an `error`; the run goes on."""

    usage = Usage()
    """The usage that was billed for the failed tries."""


class FatalModelError(ModelError):
    """No later request can succeed either (a bad key, no quota left), so the run stops, resumably."""


class Model(Protocol):
    @property
    def name(self) -> str:
        """PROVIDER/NAME."""

    async def reply(
        self, messages: Sequence[Message], *, tools: Sequence[Tool] = (), sampling: Sampling = Sampling()
    ) -> Reply: ...


class BrokenReplyError(Exception):
    """A response with status 200 that does not hold a complete reply."""
