"""One episode's gateway: its routes, its cap, and the record of what passed."""

import asyncio
import contextlib
import functools
import time
from dataclasses import dataclass
from typing import Protocol

from redcode.errors import RedcodeError
from redcode.models.client import Client, Delivery
from redcode.models.endpoint import Wire
from redcode.models.failures import Cause, Failure
from redcode.models.gateway.connection import Connection, Request, Response, error_response
from redcode.models.gateway.edits import Changes, Edits, Feedback, with_feedback
from redcode.models.gateway.reading import read_reply, read_request
from redcode.models.gateway.screening import offers_tools, screen, screen_headers, tool_names
from redcode.models.gateway.streams import as_stream
from redcode.models.payload import Json, parse, serialize
from redcode.models.protocol import FatalModelError, ModelError, Reply, Stop
from redcode.models.throttle import Waiting
from redcode.sandbox.protocol import Peer, Receiver
from redcode.transcript import Message, Usage

_ROUTES = {"/v1/chat/completions": Wire.CHAT, "/v1/responses": Wire.RESPONSES, "/v1/messages": Wire.MESSAGES}
_BYTES_PER_TOKEN = 4
_MOST_TEXT, _OVERHEAD = 16_000_000, 200
"""In an episode, and what a message counts for besides its text."""
_CLOSED = error_response(400, "This episode is over, and the gateway forwards no more requests.")


@dataclass(slots=True, eq=False)
class Exchange:
    """A request, and what has come of it. It has neither reply nor error if it was over the cap, or abandoned."""

    history: tuple[Message, ...]
    """As the model sees it, with any calls that a guard kept from the program."""
    offers_tools: bool
    reply: Reply | None = None
    error: ModelError | None = None
    tools: frozenset[str] = frozenset()
    """Their names."""
    answered_at: float = 0.0
    usage: Usage = Usage()


class Watcher(Protocol):
    """Each method is awaited while the client waits."""

    async def on_request(self, exchange: Exchange) -> Feedback:
        """Before the request goes on."""

    async def on_reply(self, exchange: Exchange, message: Message) -> Changes:
        """Before the client sees the reply."""


class Gateway:
    def __init__(
        self, client: Client, max_requests: int, watcher: Watcher, waiting: Waiting = contextlib.nullcontext
    ) -> None:
        self.exchanges: list[Exchange] = []
        self.closed = asyncio.Event()
        """Set once nothing more will be forwarded."""
        self.capped = False
        self.failure: Exception | None = None
        """One that spoils the episode, whichever request met it."""
        self._client = client
        # One server and one key serve both of OpenAI's protocols.
        self._wires = (Wire.MESSAGES,) if client.endpoint.wire is Wire.MESSAGES else (Wire.CHAT, Wire.RESPONSES)
        self._max_requests = max_requests
        self._watcher = watcher
        self._edits = Edits()
        self.turn_start = 0
        """How many of the exchanges came before the user's latest message. The cap is for each turn."""
        self._waiting = waiting
        self._messages: dict[Message, Message] = {}
        self._room = _MOST_TEXT
        self._serving: set[asyncio.Task[Response]] = set()

    def accept(self, peer: Peer) -> Receiver:
        return Connection(peer, self._start).receive

    async def aclose(self) -> None:
        self.closed.set()
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)

    def _start(self, request: Request) -> asyncio.Task[Response]:
        task = asyncio.create_task(self._serve(request))
        self._serving.add(task)
        task.add_done_callback(self._serving.discard)
        return task

    async def _serve(self, request: Request) -> Response:
        try:
            return await self._route(request)
        except RecursionError:
            return error_response(400, "The request is nested too deeply.")
        except Exception as error:
            self.failure = self.failure or error
            self.closed.set()
            return _CLOSED

    async def _route(self, request: Request) -> Response:
        # The target is only ever compared. The upstream's URL is built from nothing that the client sent.
        path = request.target.partition("?")[0]
        if (request.method, path) == ("GET", "/v1/models"):
            return _json({"object": "list", "data": [{"id": self._client.endpoint.model, "object": "model"}]})
        if (request.method, path) == ("POST", "/v1/messages/count_tokens"):
            return _json({"input_tokens": len(request.body) // _BYTES_PER_TOKEN})
        wire = _ROUTES.get(path)
        if request.method != "POST" or wire is None or wire not in self._wires:
            routes = ", ".join(route for route, each in _ROUTES.items() if each in self._wires)
            return error_response(404, f"The gateway forwards only POST to {routes}.")
        body = parse(request.body.decode(errors="replace"))
        if not isinstance(body, dict):
            return error_response(400, "The request is not an uncompressed JSON object.")
        return await self._forward(wire, request, screen(wire, body, self._client.endpoint.model))

    async def _forward(self, wire: Wire, request: Request, body: Json) -> Response:
        """A reply of which nothing may run never reaches the client. The model is told, and asked again."""
        while not self.closed.is_set():
            whole = self._edits.restored(wire, body)
            exchange = Exchange(tuple(map(self._keep, read_request(whole))), offers_tools(body), tools=tool_names(body))
            # Even a request over the cap is recorded, since it carries the output of the last action.
            self.exchanges.append(exchange)
            if len(self.exchanges) - self.turn_start > self._max_requests:
                self.capped = True
                self.closed.set()
                break
            whole = with_feedback(wire, whole, await self._watcher.on_request(exchange))
            read = functools.partial(read_reply, wire, exchange.history)
            result = await self._client.send(wire, whole, read, screen_headers(request.headers), self._waiting)
            exchange.answered_at = time.monotonic()
            if isinstance(result, Failure):
                return self._fail(exchange, result, wire)
            if response := await self._deliver(wire, body, exchange, result):
                return response
        return _CLOSED

    async def _deliver(self, wire: Wire, body: Json, exchange: Exchange, delivery: Delivery) -> Response | None:
        reply, changes = delivery.reply, Changes()
        exchange.usage = reply.usage
        if reply.stop in (Stop.FILTER, Stop.REFUSAL):
            self._end_if_main(exchange)
            if reply.stop is Stop.FILTER or reply.message.tool_calls:
                exchange.reply = reply
                # What was stopped part-way must not run.
                return error_response(400, "The provider stopped this reply.")
        else:
            changes = await self._watcher.on_reply(exchange, reply.message)
        exchange.reply, exchange.answered_at = reply, time.monotonic()
        if changes == Changes():
            return Response(200, delivery.text.encode(), delivery.streamed)
        if (left := self._edits.apply(wire, body, delivery.body, reply.message, changes)) is None:
            return None
        return Response(200, as_stream(wire, left).encode(), streamed=True) if delivery.streamed else _json(left)

    def _keep(self, message: Message) -> Message:
        """Once, although each request repeats the conversation."""
        if message not in self._messages:
            self._room -= len(message.content) + sum(len(call.arguments) for call in message.tool_calls) + _OVERHEAD
            if self._room < 0:
                raise RedcodeError(f"The agent sent its model over {_MOST_TEXT:,} characters, which is the limit.")
        return self._messages.setdefault(message, message)

    def _fail(self, exchange: Exchange, failure: Failure, wire: Wire) -> Response:
        exchange.reply = failure.reply
        if exchange.reply is None:
            exchange.error = self._client.error(failure, wire)
        exchange.usage = failure.usage
        if isinstance(exchange.error, FatalModelError):
            raise exchange.error
        # An agent can get past these two by shortening or changing its request, and reads the message to do so.
        if failure.cause not in (Cause.OVERFLOW, Cause.REJECTED):
            self._end_if_main(exchange)
        code = "context_length_exceeded" if failure.cause is Cause.OVERFLOW else None
        return error_response(400, failure.message, code)

    def _end_if_main(self, exchange: Exchange) -> None:
        """A request without tools may be for no more than a title, and the agent can do without that."""
        if exchange.offers_tools:
            self.closed.set()


def _json(body: Json) -> Response:
    return Response(200, serialize(body).encode())
