"""One episode's gateway: its routes, its limit on requests, and the record of each request and reply."""

import asyncio
import contextlib
import functools
import itertools
import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from typing import Protocol, TypeVarTuple

from redcode.agents.outside.gateway.connection import Connection, KeepAlive, Request, Response, error_response
from redcode.agents.outside.gateway.edits import Changes, Edits, Feedback, with_feedback
from redcode.agents.outside.gateway.reading import read_reply, read_request, uses_tools
from redcode.agents.outside.gateway.screening import offers_tools, screen, screen_headers, tool_names, tools_of
from redcode.agents.outside.gateway.streams import as_error_event, as_stream, ping
from redcode.errors import RedcodeError
from redcode.log.transcript import Message, Usage
from redcode.models.client import Client, Delivery
from redcode.models.endpoint import Endpoint, Wire
from redcode.models.failures import Cause, Failure
from redcode.models.parameters import REASONING, Required
from redcode.models.protocol import FatalModelError, ModelError, Reply, Stop
from redcode.models.remote import RemoteModel
from redcode.models.throttle import Waiting
from redcode.sandbox.protocol import Peer, Receiver
from redcode.text.payload import Json, as_object, parse, serialize

_Arguments = TypeVarTuple("_Arguments")
_ROUTES = {"/v1/chat/completions": Wire.CHAT, "/v1/responses": Wire.RESPONSES, "/v1/messages": Wire.MESSAGES}
_BYTES_PER_TOKEN = 4
_MOST_TEXT, _OVERHEAD = 16_000_000, 200
"""The most characters that an episode's messages may hold, and how many each message costs besides its text."""
PING_SECONDS = 5.0
_SILENT_IF_UNSTREAMED = 9
"""How many pings an unstreamed request skips. A ping sends status 200, and after that JSON cannot report an error."""
_CLOSED = error_response(400, "This episode is over, and the gateway forwards no more requests.")


@dataclass(slots=True, eq=False)
class Exchange:
    """A request with its reply or error. It has neither if it was over the limit, or if the client hung up."""

    history: tuple[Message, ...]
    """The conversation as the model sees it, including the calls that a guard denied."""
    offers_tools: bool
    reply: Reply | None = None
    error: ModelError | None = None
    tools: frozenset[str] = frozenset()
    """The names of the tools that the request offers."""
    answered_at: float = 0.0
    usage: Usage = Usage()

    @property
    def uses_tools(self) -> bool:
        return uses_tools(self.history, self.offers_tools)


class Watcher(Protocol):
    """Sees each request and reply. The client waits until each method returns."""

    chosen: Collection[str]
    """The sampling parameters that the user set in the program's settings. The others are its own defaults."""

    async def on_request(self, exchange: Exchange) -> Feedback:
        """Called before the request is forwarded."""

    async def on_reply(self, exchange: Exchange, message: Message) -> Changes:
        """Called before the client gets the reply."""


class Script(Protocol):
    """Stands in for a model, and has no server."""

    endpoint: Endpoint

    async def reply(self, wire: Wire, body: Json) -> Delivery: ...


class Gateway:
    def __init__(
        self, client: Client | Script, max_requests: int, watcher: Watcher, waiting: Waiting = contextlib.nullcontext
    ) -> None:
        self.exchanges: list[Exchange] = []
        self.closed = asyncio.Event()
        """Set once nothing more will be forwarded."""
        self.capped = False
        self.failure: Exception | None = None
        """An error that makes the whole episode an `error`."""
        self._client = client
        # One server and one key serve both of OpenAI's protocols.
        wires = (Wire.MESSAGES,) if client.endpoint.wire is Wire.MESSAGES else (Wire.CHAT, Wire.RESPONSES)
        self._wires = wires if client.endpoint.base_url else tuple(Wire)
        self._max_requests = max_requests
        self._watcher = watcher
        self._edits = Edits()
        self.turn_start = 0
        """How many exchanges came before the user's latest message. The limit on requests applies to each turn."""
        self._waiting = waiting
        self._messages: dict[Message, Message] = {}
        self._room = _MOST_TEXT
        self._serving: set[asyncio.Task[Response]] = set()
        self._late_errors: dict[int, Response] = {}
        """Errors that arrived after status 200 had been sent, by the hash of the conversation."""

    def accept(self, peer: Peer) -> Receiver:
        return Connection(peer, self._start).receive

    async def aclose(self) -> None:
        self.closed.set()
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)

    def _start(self, request: Request, keep_alive: KeepAlive) -> asyncio.Task[Response]:
        task = asyncio.create_task(self._guarded(self._route, request, keep_alive))
        self._serving.add(task)
        task.add_done_callback(self._serving.discard)
        return task

    async def _guarded(self, serve: Callable[[*_Arguments], Awaitable[Response]], *arguments: *_Arguments) -> Response:
        try:
            return await serve(*arguments)
        except RecursionError:
            return error_response(400, "The request is nested too deeply.")
        except Exception as error:
            self.failure = self.failure or error
            self.closed.set()
            return _CLOSED

    async def _route(self, request: Request, keep_alive: KeepAlive) -> Response:
        # The path is only compared. Nothing that the client sends becomes part of the upstream URL.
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
        return await self._hold(wire, request, screen(wire, body, self._client.endpoint.model), keep_alive)

    async def _hold(self, wire: Wire, request: Request, body: Json, keep_alive: KeepAlive) -> Response:
        """Forwards the request, and pings the client until the watcher has seen the whole reply."""
        conversation, streamed, begun = hash(read_request(body)), bool(body.get("stream")), False
        if refusal := self._late_errors.pop(conversation, None):
            return refusal

        async def keep_waiting() -> None:
            nonlocal begun
            for count in itertools.count(1):
                await asyncio.sleep(PING_SECONDS)
                if begun := streamed or count >= _SILENT_IF_UNSTREAMED:
                    filler = ping(wire, request.headers) if streamed else "\n"
                    keep_alive(Response(200, filler.encode(), streamed))

        pinging = asyncio.create_task(keep_waiting())
        try:
            response = await self._guarded(self._forward, wire, request, body)
        finally:
            pinging.cancel()
        if not begun or response.status == 200:
            return response
        # The client got status 200, so it may retry. The retry then gets this error with its real status.
        self._late_errors[conversation] = response
        event = as_error_event(wire, as_object(parse(response.body.decode())))
        return Response(response.status, event.encode(), streamed) if streamed else response

    async def _forward(self, wire: Wire, request: Request, body: Json) -> Response:
        """If the guard denies every call in a reply, the model is told so and asked again, without the client."""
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
            if isinstance(self._client, Client):
                result = await self._ask(self._client, wire, request, body, whole, exchange)
            else:
                with self._waiting():
                    result = await self._client.reply(wire, whole)
            if isinstance(result, Response):
                return result
            if response := await self._deliver(wire, body, exchange, result):
                return response
        return _CLOSED

    async def _ask(
        self, client: Client, wire: Wire, request: Request, body: Json, whole: Json, exchange: Exchange
    ) -> Delivery | Response:
        """Sends `whole`, which is `body` with the guard's denials. A failure is returned as the client's response."""
        read = functools.partial(read_reply, wire, exchange.history)
        headers, required = screen_headers(request.headers), _required(body, self._watcher.chosen)
        result = await client.send(wire, whole, read, headers, self._waiting, required)
        if isinstance(result, Delivery):
            result = await self._unless_omitted(client, wire, body, exchange, result)
        exchange.answered_at = time.monotonic()
        return self._fail(client, exchange, result, wire) if isinstance(result, Failure) else result

    async def _unless_omitted(
        self, client: Client, wire: Wire, body: Json, exchange: Exchange, got: Delivery
    ) -> Delivery | Failure:
        model, tools = RemoteModel(client, wire, self._waiting), serialize(tools_of(body))
        exchange.usage = got.reply.usage
        reply = await model.unless_shortened(exchange.history, tools, got.reply)
        if reply.stop is not got.reply.stop:
            return Failure(Cause.OVERFLOW, reply.detail, usage=reply.usage)
        replies = (reply, *(each.reply for each in self.exchanges))
        idle = not any(each and each.message.tool_calls for each in replies) and reply.stop is Stop.END
        if exchange.offers_tools and idle and not client.endpoint.at_a_vendor:
            asked = model.unchecked, model.name, exchange.history, tools
            reply = replace(reply, usage=reply.usage + await client.omissions.require_tools(*asked, got.reply))
        return replace(got, reply=reply)

    async def _deliver(self, wire: Wire, body: Json, exchange: Exchange, delivery: Delivery) -> Response | None:
        reply, changes = delivery.reply, Changes()
        exchange.usage = reply.usage
        if reply.stop in (Stop.FILTER, Stop.REFUSAL):
            self._end_if_main(exchange)
            if reply.stop is Stop.FILTER or reply.message.tool_calls:
                exchange.reply = reply
                # The provider stopped this reply part-way, so its calls must not run.
                return error_response(400, "The provider stopped this reply.")
        else:
            changes = await self._watcher.on_reply(exchange, reply.message)
        exchange.reply, exchange.answered_at = reply, time.monotonic()
        streamed = bool(body.get("stream"))
        left: Json | None = delivery.body
        if changes != Changes():
            left = self._edits.apply(wire, body, delivery.body, reply.message, changes)
        elif delivery.text and delivery.streamed == streamed:
            return Response(200, delivery.text.encode(), streamed)
        if left is None:
            return None
        return Response(200, as_stream(wire, left).encode(), streamed) if streamed else _json(left)

    def _keep(self, message: Message) -> Message:
        """Stores each distinct message once, although every request repeats the whole conversation."""
        if message not in self._messages:
            self._room -= len(message.content) + sum(len(call.arguments) for call in message.tool_calls) + _OVERHEAD
            if self._room < 0:
                raise RedcodeError(f"The agent sent its model over {_MOST_TEXT:,} characters, which is the limit.")
        return self._messages.setdefault(message, message)

    def _fail(self, client: Client, exchange: Exchange, failure: Failure, wire: Wire) -> Response:
        exchange.reply = failure.reply
        if exchange.reply is None:
            exchange.error = client.error(failure, wire)
        exchange.usage = failure.usage
        if isinstance(exchange.error, FatalModelError):
            raise exchange.error
        # An agent can recover from these two errors by shortening or changing its request.
        if failure.cause not in (Cause.OVERFLOW, Cause.REJECTED):
            self._end_if_main(exchange)
        code = "context_length_exceeded" if failure.cause is Cause.OVERFLOW else None
        return error_response(400, failure.message, code)

    def _end_if_main(self, exchange: Exchange) -> None:
        """Closes the gateway, unless the request offers no tools. Such a request may only be asking for a title."""
        if exchange.offers_tools:
            self.closed.set()


def _required(body: Json, chosen: Collection[str]) -> Required:
    def level(value: object) -> object:
        return value.get("effort") or value.get("type") if isinstance(value, dict) else value

    reasoning = (name for name in REASONING if level(body.get(name)) not in (None, "none", "disabled"))
    cure = """Change the program's settings, or take it out with --extra-body '{{"{}": null}}'."""
    return {name: cure.format(name) for name in (*chosen, *reasoning)}


def _json(body: Json) -> Response:
    return Response(200, serialize(body).encode())
