"""The harness's end of the line to a supervisor: requests, replies and relayed traffic."""

import asyncio
import contextlib
import itertools
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from redcode.errors import SandboxError
from redcode.sandbox.inside import wire
from redcode.sandbox.protocol import Peer, Receiver

Field = bytes | str | float

_SECONDS_TO_END = 60


class Channel(asyncio.Protocol):
    def __init__(self, line: socket.socket, last_words: Callable[[], str]) -> None:
        self._ended = asyncio.Event()
        self.servers: dict[int, Callable[[Peer], Receiver]] = {}
        self.datagram_receivers: dict[int, Receiver] = {}
        self.connections: dict[int, Receiver] = {}
        self.ids = itertools.count(1)
        self._line = line
        self._last_words = last_words
        self._inbox = bytearray()
        self._waiting: dict[int, asyncio.Future[list[bytes]]] = {}
        self._failure: str | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended.set()
        self._fail(f"The sandbox ended unexpectedly: {self._last_words() or exc or 'no cause given'}")

    def data_received(self, data: bytes) -> None:
        self._inbox += data
        try:
            while (frame := wire.take_frame(self._inbox)) is not None:
                self._dispatch(frame[0], int(frame[1]), frame[2:])
        except Exception as error:
            # A witness that has missed something must not go on as if it had seen nothing.
            self._fail(f"The sandbox's traffic could not be followed: {error!r}")

    def write(self, data: bytes) -> None:
        if not self._failure:
            self._transport.write(data)

    async def hang_up(self) -> None:
        """The other end closes when all in the sandbox is dead."""
        self._failure = self._failure or "The sandbox is closed."
        try:
            with contextlib.suppress(OSError, TimeoutError):
                self._line.shutdown(socket.SHUT_WR)
                async with asyncio.timeout(_SECONDS_TO_END):
                    await self._ended.wait()
        finally:
            self._transport.abort()

    async def request(self, name: str, *fields: Field, patience: float) -> list[bytes]:
        if self._failure:
            raise SandboxError(self._failure)
        number = next(self.ids)
        reply: asyncio.Future[list[bytes]] = asyncio.get_running_loop().create_future()
        self._waiting[number] = reply
        self.write(wire.encode(name, number, *fields))
        try:
            async with asyncio.timeout(patience):
                return await reply
        except TimeoutError:
            self._fail(f"The sandbox did not answer `{name}` within {patience:.0f} s.")
            raise SandboxError(self._failure) from None
        finally:
            del self._waiting[number]

    def _dispatch(self, kind: bytes, number: int, fields: list[bytes]) -> None:
        match kind:
            case b"done" | b"failed":
                reply = self._waiting.get(number)
                if reply is None or reply.done():
                    return
                if kind == b"done":
                    reply.set_result(fields)
                else:
                    reply.set_exception(SandboxError(f"In the sandbox: {fields[0].decode(errors='replace')}"))
            case b"broken":
                self._fail(f"The sandbox broke down: {fields[0].decode(errors='replace')}")
            case b"datagram":
                self.datagram_receivers[number](fields[0])
            case b"accepted":
                connection = int(fields[0])
                self.connections[connection] = self.servers[number](_Peer(self, connection))
            case b"data":
                receive = self.connections[number] if fields[0] else self.connections.pop(number)
                receive(fields[0])
            case _:
                raise ValueError(f"unknown frame {kind[:20]!r}")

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
        self.channel.write(wire.encode("send", self.connection, data))

    def close(self) -> None:
        self.channel.write(wire.encode("close", self.connection))
