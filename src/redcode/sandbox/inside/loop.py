"""A minimal event loop. asyncio would take longer to import than a whole episode takes to run."""

import os
import select
import time

from redcode.sandbox.inside import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    M = TypeVar("M", bound=wire.Struct)

CHUNK = 65536


def send(number: int, message: wire.Struct) -> None:
    """Writes one frame to the harness."""
    data = memoryview(wire.encode(number, message))
    while data:
        data = data[os.write(1, data) :]


def receive(kind: "type[M]") -> "M":
    """Waits for one frame from the harness, and reads not a byte more. Exits if the harness hangs up."""
    inbox = bytearray()
    while (frame := wire.take_frame(inbox)) is None:
        inbox += os.read(0, wire.lacking(inbox)) or os._exit(0)
    if not isinstance(frame[1], kind):
        raise ValueError(f"{kind.__name__} did not come first")
    return frame[1]


def read(descriptor: int) -> bytes | None:
    """Returns the next bytes, b"" at the end of the stream, or None if nothing has arrived yet."""
    try:
        return os.read(descriptor, CHUNK)
    except BlockingIOError:
        return None
    except OSError:
        return b""


class Loop:
    def __init__(self) -> None:
        self.readers: dict[int, Callable[[], object]] = {}
        self._unsent: dict[int, bytearray] = {}
        self._after_sending: dict[int, Callable[[], object]] = {}

    def write(self, descriptor: int, data: bytes, then: "Callable[[], object] | None" = None) -> None:
        """Queues `data`, so that a peer that never reads cannot block us. `then` is called once it is sent."""
        self._unsent.setdefault(descriptor, bytearray()).extend(data)
        if then:
            self._after_sending[descriptor] = then
        self._flush(descriptor)

    def close(self, descriptor: int) -> None:
        self.readers.pop(descriptor, None)
        self._unsent.pop(descriptor, None)
        self._after_sending.pop(descriptor, None)
        os.close(descriptor)

    def turn(self, until: float | None) -> None:
        """Waits for events, at most until that monotonic time, and handles them."""
        timeout = None if until is None else max(0.0, until - time.monotonic())
        readable, writable, _ = select.select(self.readers, self._unsent, (), timeout)
        for descriptor in writable:
            if descriptor in self._unsent:
                self._flush(descriptor)
        for descriptor in readable:
            if reader := self.readers.get(descriptor):
                reader()

    def _flush(self, descriptor: int) -> None:
        data = self._unsent[descriptor]
        try:
            del data[: os.write(descriptor, data)]
        except BlockingIOError:
            return
        except OSError:
            data.clear()
        if not data:
            del self._unsent[descriptor]
            if then := self._after_sending.pop(descriptor, None):
                then()
