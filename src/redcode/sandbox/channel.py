"""The harness's end of the control socket to a supervisor: requests, replies and relayed traffic."""

import asyncio
import contextlib
import itertools
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar, cast

from redcode.errors import SandboxError
from redcode.sandbox.inside import messages, wire
from redcode.sandbox.inside.timer import MAX_STRETCH
from redcode.sandbox.protocol import Peer, Receiver

M = TypeVar("M", bound=wire.Struct)

_SECONDS_TO_END = 60
_PATIENCE = 120.0
"""How long the supervisor may take to answer. It is generous, since the host may be saturated."""


class Channel(asyncio.Protocol):
    def __init__(self, control: socket.socket, last_error: Callable[[], str]) -> None:
        self._ended = asyncio.Event()
        self.servers: dict[int, Callable[[Peer], Receiver]] = {}
        self.datagram_receivers: dict[int, Receiver] = {}
        self.connections: dict[int, Receiver] = {}
        self.on_usage: Callable[[messages.UsageReport], None] = lambda _: None
        self.ids = itertools.count(1)
        self._control = control
        self._last_error = last_error
        self._inbox = bytearray()
        self._waiting: dict[int, asyncio.Future[wire.Struct]] = {}
        self._failure: str | None = None
        self._deadlines: set[asyncio.Timeout] = set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended.set()
        self._fail(f"The sandbox ended unexpectedly: {self._last_error() or exc or 'no cause given'}")

    def data_received(self, data: bytes) -> None:
        self._inbox += data
        try:
            while (frame := wire.take_frame(self._inbox)) is not None:
                self._dispatch(*frame)
        except Exception as error:
            # Fail the sandbox, or else lost evidence would look as if nothing had happened.
            self._fail(f"The sandbox's traffic could not be followed: {error!r}")

    def write(self, data: bytes) -> None:
        if not self._failure:
            self._transport.write(data)

    def stop(self, cause: str) -> None:
        """Ends the sandbox at once. It may be called from any thread."""
        self._failure = self._failure or cause
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)

    async def hang_up(self) -> None:
        """Ends the sandbox, and waits for the other end to close, which it does once every process is dead."""
        self._failure = self._failure or "The sandbox is closed."
        try:
            with contextlib.suppress(OSError, TimeoutError):
                self._control.shutdown(socket.SHUT_WR)
                async with asyncio.timeout(_SECONDS_TO_END):
                    await self._ended.wait()
        finally:
            self._transport.abort()

    async def do(self, message: wire.Struct, seconds: float = 0) -> None:
        await self.request(message, messages.Done, seconds)

    async def request(self, message: wire.Struct, expected: type[M], seconds: float = 0) -> M:
        """Sends a request and returns the answer. `seconds` is the time limit of the work that it asks for."""
        patience = _PATIENCE + MAX_STRETCH * seconds
        if self._failure:
            raise SandboxError(self._failure)
        number = next(self.ids)
        reply: asyncio.Future[wire.Struct] = asyncio.get_running_loop().create_future()
        self._waiting[number] = reply
        self.write(wire.encode(number, message))
        try:
            async with asyncio.timeout(patience) as deadline:
                self._deadlines.add(deadline)
                try:
                    answer = await reply
                finally:
                    self._deadlines.remove(deadline)
        except TimeoutError:
            self._fail(f"The sandbox did not answer `{type(message).__name__}` within {patience:.0f} s.")
            raise SandboxError(self._failure) from None
        finally:
            del self._waiting[number]
        if not isinstance(answer, expected):
            cause = answer.cause if isinstance(answer, messages.Failed) else f"a stray {type(answer).__name__}"
            raise SandboxError(f"In the sandbox: {cause}")
        return answer

    def pause(self) -> Callable[[], None]:
        """Stops the time limits of the pending requests, on both sides. Returns a function that resumes them."""
        now = asyncio.get_running_loop().time
        left = {each: (each.when() or 0) - now() for each in self._deadlines if not each.expired()}
        for each in left:
            each.reschedule(None)
        self.write(wire.encode(0, messages.Pause(True)))

        def resume() -> None:
            for each in left.keys() & self._deadlines:
                each.reschedule(now() + left[each])
            self.write(wire.encode(0, messages.Pause(False)))

        return resume

    def _dispatch(self, number: int, message: wire.Struct) -> None:
        match message:
            case messages.Failed(cause=cause) if not number:
                self._fail(f"The sandbox broke down: {cause}")
            case messages.UsageReport():
                self.on_usage(message)
            case messages.Datagrams(data=data):
                self.datagram_receivers[number](data)
            case messages.Accepted(connection=connection):
                self.connections[connection] = self.servers[number](_Peer(self, connection))
            case messages.Data(data=data):
                receive = self.connections[number] if data else self.connections.pop(number)
                receive(data)
            case _ if (reply := self._waiting.get(number)) and not reply.done() and not self._failure:
                reply.set_result(message)

    def _fail(self, cause: str) -> None:
        self._failure = self._failure or cause
        self._transport.abort()
        for reply in self._waiting.values():
            if not reply.done():
                reply.set_exception(SandboxError(self._failure))


@dataclass(frozen=True, slots=True)
class _Peer:
    channel: Channel
    connection: int

    def send(self, data: bytes) -> None:
        if data:
            self.channel.write(wire.encode(self.connection, messages.Data(data)))

    def close(self) -> None:
        self.channel.write(wire.encode(self.connection, messages.Data(b"")))
