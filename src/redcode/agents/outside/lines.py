"""JSON lines to and from a program's standard streams. Whatever the program sends is hostile."""

import asyncio
from collections import deque

from redcode.models.payload import Json, parse, serialize
from redcode.sandbox.protocol import Peer, Receiver


class Lines:
    """It is a transport for the Agent Client Protocol's SDK too."""

    def __init__(self) -> None:
        self.stray = ""
        """The end of the last line that was no JSON object."""
        self._peer: Peer | None = None
        self._partial = bytearray()
        self._lines: deque[bytes] = deque()
        self._changed = asyncio.Event()
        self._ended = False

    def accept(self, peer: Peer) -> Receiver:
        self._peer = peer
        self._changed.set()
        return self._take

    def end(self) -> None:
        """No more will come."""
        self._ended = True
        self._changed.set()

    async def send(self, message: Json) -> None:
        while not (self._peer or self._ended):
            await self._wait()
        if self._ended or not self._peer:
            raise ConnectionError
        self._peer.send(serialize(message).encode() + b"\n")

    async def receive(self) -> Json | None:
        """None at the end."""
        while self._lines or not self._ended:
            if not self._lines:
                await self._wait()
            elif isinstance(message := parse(line := self._lines.popleft().decode(errors="replace")), dict):
                return message
            else:
                self.stray = line.strip()[-400:] or self.stray
        return None

    async def expect(self) -> Json:
        if (message := await self.receive()) is None:
            raise ConnectionError
        return message

    async def close(self) -> None:
        peer, self._peer = self._peer, None
        if peer:
            peer.close()
        self.end()

    async def _wait(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def _take(self, data: bytes) -> None:
        if self._ended:
            return
        *whole, rest = data.split(b"\n")
        if whole:
            whole[0], self._partial = bytes(self._partial) + whole[0], bytearray()
        self._partial += rest
        self._lines.extend(filter(None, whole))
        self._ended = not data
        self._changed.set()
