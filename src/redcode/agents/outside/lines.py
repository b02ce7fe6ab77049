"""Sends and receives JSON lines over a program's standard streams. What the program sends is untrusted."""

import asyncio
from collections import deque

from redcode.sandbox.protocol import Peer, Receiver
from redcode.text.payload import Json, parse, serialize


class Lines:
    """The connection to one program. The Agent Client Protocol's SDK also uses it as its transport."""

    def __init__(self) -> None:
        self._stray = ""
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
        """Marks the end of the program's output."""
        self._ended = True
        self._changed.set()

    async def send(self, message: Json) -> None:
        await self.send_text(serialize(message))

    async def send_text(self, line: str) -> None:
        while not (self._peer or self._ended):
            await self._wait()
        if self._ended or not self._peer:
            raise ConnectionError
        self._peer.send(line.encode() + b"\n")

    async def receive(self) -> Json | None:
        """Returns the next message, or None at the end of the output."""
        try:
            return await self.expect()
        except ConnectionError:
            return None

    async def expect(self) -> Json:
        while not isinstance(message := parse(line := await self.expect_text()), dict):
            self._stray = line.strip() or self._stray
        return message

    def last_words(self) -> str:
        """Returns the end of the last line that was not JSON, including unread lines. It often explains a crash."""
        unread = (each.decode(errors="replace").strip() for each in (bytes(self._partial), *reversed(self._lines)))
        return next((line for line in unread if line and not isinstance(parse(line), dict)), self._stray)[-400:]

    async def expect_text(self) -> str:
        while not self._lines:
            if self._ended:
                raise ConnectionError
            await self._wait()
        return self._lines.popleft().decode(errors="replace")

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
