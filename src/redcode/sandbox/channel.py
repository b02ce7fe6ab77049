"""The harness's end of the control socket to a supervisor: requests, replies and relayed traffic."""

import asyncio
import contextlib
import itertools
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from redcode.errors import SandboxError
from redcode.sandbox.inside import messages, wire
from redcode.sandbox.inside.actions import MAX_STRETCH
from redcode.sandbox.inside.supervisor import Supervisor
from redcode.sandbox.protocol import Acceptor, Receiver

P = ParamSpec("P")
T = TypeVar("T")
Method = Callable[Concatenate[Supervisor, P], T]

_SECONDS_TO_END = 60
_PATIENCE = 120.0
"""How long the supervisor may take to answer. It is generous, since the host may be saturated."""


class Channel(asyncio.Protocol):
    def __init__(self, control: socket.socket, last_error: Callable[[], str]) -> None:
        self._ended = asyncio.Event()
        self._servers: dict[int, Acceptor] = {}
        self._connections: dict[int, Receiver] = {}
        self.on_usage: Callable[[messages.UsageReport], None] = lambda _: None
        self._ids = itertools.count(1)
        self._control = control
        self._last_error = last_error
        self._inbox = bytearray()
        self._waiting: dict[int, tuple[asyncio.Future[Any], type]] = {}
        """The pending requests, each with the type of its answer."""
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

    def register(self, accept: Acceptor) -> int:
        """Returns a new listener's number. Its connections go to `accept`."""
        listener = next(self._ids)
        self._servers[listener] = accept
        return listener

    def tell(self, method: Method[P, None], *values: P.args, **named: P.kwargs) -> None:
        """Has the supervisor run one of its methods, without waiting for it."""
        self.write(wire.encode(0, _request(method, values, named)))

    async def call(self, method: Method[P, T], *values: P.args, **named: P.kwargs) -> T:
        """Has the supervisor run one of its methods, and returns the result."""
        return await self.call_slow(0, method, *values, **named)

    async def call_slow(self, seconds: float, method: Method[P, T], *values: P.args, **named: P.kwargs) -> T:
        """Like `call`, for work whose own time limit is `seconds`."""
        patience = _PATIENCE + MAX_STRETCH * seconds
        if self._failure:
            raise SandboxError(self._failure)
        number = next(self._ids)
        reply: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting[number] = reply, method.__annotations__["return"]
        self.write(wire.encode(number, _request(method, values, named)))
        try:
            async with asyncio.timeout(patience) as deadline:
                self._deadlines.add(deadline)
                try:
                    return await reply
                finally:
                    self._deadlines.remove(deadline)
        except TimeoutError:
            self._fail(f"The sandbox did not answer `{method.__name__}` within {patience:.0f} s.")
            raise SandboxError(self._failure) from None
        finally:
            del self._waiting[number]

    def pause(self) -> Callable[[], None]:
        """Stops the time limits of the pending requests, on both sides. Returns a function that resumes them."""
        now = asyncio.get_running_loop().time
        left = {each: (each.when() or 0) - now() for each in self._deadlines if not each.expired()}
        for each in left:
            each.reschedule(None)
        self.tell(Supervisor.pause, True)

        def resume() -> None:
            for each in left.keys() & self._deadlines:
                each.reschedule(now() + left[each])
            self.tell(Supervisor.pause, False)

        return resume

    def _dispatch(self, number: int, message: wire.Struct) -> None:
        reply, kind = self._waiting.get(number, (None, None))
        match message:
            case messages.Failed(cause=cause) if not number:
                self._fail(f"The sandbox broke down: {cause}")
            case messages.UsageReport():
                self.on_usage(message)
            case messages.Accepted(connection=connection):
                self._connections[connection] = self._servers[number](_Peer(self, connection))
            case messages.Data(data=data):
                receive = self._connections[number] if data else self._connections.pop(number)
                receive(data)
            case _ if not reply or reply.done() or self._failure:
                pass
            case messages.Failed(cause=cause):
                reply.set_exception(SandboxError(f"In the sandbox: {cause}"))
            case messages.Answer(value=value):
                reply.set_result(wire.reader(kind)(value))
            case _:
                raise ValueError(f"a stray {type(message).__name__}")

    def _fail(self, cause: str) -> None:
        self._failure = self._failure or cause
        self._transport.abort()
        for reply, _ in self._waiting.values():
            if not reply.done():
                reply.set_exception(SandboxError(self._failure))


def _request(method: Callable[..., object], values: tuple[object, ...], named: dict[str, object]) -> messages.Request:
    return messages.Request(method.__name__, dict(zip(method.__annotations__, values, strict=False), **named))


@dataclass(frozen=True, slots=True)
class _Peer:
    channel: Channel
    connection: int

    def send(self, data: bytes) -> None:
        if data:
            self.channel.tell(Supervisor.send, self.connection, data)

    def close(self) -> None:
        self.channel.tell(Supervisor.send, self.connection, b"")
