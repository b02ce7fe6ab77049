"""One module for each wire protocol, and the reading of server-sent events, which all of them use."""

from collections.abc import Sequence
from typing import Protocol

import httpx2

from redcode.log.transcript import Message
from redcode.models.endpoint import Endpoint, Wire
from redcode.models.prices import Tokens
from redcode.models.protocol import BrokenReplyError, Reply, Sampling, Tool
from redcode.models.wire import chat, messages, responses
from redcode.text.payload import Json, is_error, parse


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


class UnfinishedError(BrokenReplyError):
    """The server closed the stream normally, but never said how the reply ended."""


def assembled(wire: Wire, stream: str) -> Json:
    """Returns the reply's body, or an error event's. A wrong content type or a missing last blank line is fine."""
    response = httpx2.Response(
        200, headers={"content-type": "text/event-stream"}, text=f"{stream}\n\n", request=httpx2.Request("POST", "/")
    )
    events, closed = [], False
    for sent in httpx2.EventSource(response, max_event_size=None):
        event, closed = parse(sent.data), closed or sent.data.strip() == "[DONE]"
        if isinstance(event, dict) and is_error(event):
            return event
        if sent.event == "error":
            return {"error": event or sent.data or "no explanation"}
        if isinstance(event, dict):
            events.append(event)
        elif sent.data.strip() not in ("", "[DONE]") and sent.event not in ("ping", "keepalive"):
            raise BrokenReplyError("an event is not a JSON object")
    if (body := PROTOCOLS[wire].assemble(events)) is not None:
        return body
    if closed and any(each.get("choices") for each in events):
        raise UnfinishedError("the stream does not say how the reply ended")
    raise BrokenReplyError("the stream ended early" if events else "cut off, or not a JSON object")
