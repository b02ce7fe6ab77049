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
    """The fields of a request that the gateway passes on, between spaces."""

    def encode(
        self, endpoint: Endpoint, history: Sequence[Message], tools: Sequence[Tool], sampling: Sampling
    ) -> Json: ...

    def decode(self, body: Json, history: Sequence[Message]) -> Reply:
        """Raises BrokenReplyError."""

    def tokens(self, usage: Json) -> Tokens:
        """From the `usage` of a body."""

    def assemble(self, events: Sequence[Json]) -> Json | None:
        """The body that a streamed reply would have had unstreamed, or None if the stream stops short."""


PROTOCOLS: dict[Wire, WireProtocol] = {Wire.CHAT: chat, Wire.RESPONSES: responses, Wire.MESSAGES: messages}
