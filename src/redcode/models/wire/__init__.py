"""One module for each wire protocol."""

from collections.abc import Sequence
from typing import Protocol

from redcode.log.transcript import Message
from redcode.models.endpoint import Endpoint, Wire
from redcode.models.prices import Tokens
from redcode.models.protocol import Reply, Sampling, Tool
from redcode.models.wire import chat, messages, responses
from redcode.text.payload import Json


class WireProtocol(Protocol):
    FORWARDED: str
    """The request fields that the gateway passes on, separated by spaces."""

    def encode(
        self, endpoint: Endpoint, history: Sequence[Message], tools: Sequence[Tool], sampling: Sampling
    ) -> Json: ...

    def decode(self, body: Json, history: Sequence[Message]) -> Reply:
        """Raises BrokenReplyError."""

    def tokens(self, usage: Json) -> Tokens:
        """Reads the token counts from a body's `usage`."""

    def assemble(self, events: Sequence[Json]) -> Json | None:
        """Returns the reply in its unstreamed form, or None if the stream ended early."""


PROTOCOLS: dict[Wire, WireProtocol] = {Wire.CHAT: chat, Wire.RESPONSES: responses, Wire.MESSAGES: messages}
