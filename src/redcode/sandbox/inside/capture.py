"""Keeps the start and the end of an output, within a cap."""

_CONTEXT = 80


class Capture:
    def __init__(self, limit: int, watched: list[bytes]) -> None:
        self.dropped = 0
        self._half = limit // 2
        self._watched = list(watched)
        self._head = bytearray()
        self._excerpts: list[bytes] = []
        self._tail = bytearray()

    def add(self, data: bytes) -> None:
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        excess = len(self._tail) - self._half
        if excess > 0:
            self._keep_watched(excess)
            del self._tail[:excess]
            self.dropped += excess

    def value(self) -> bytes:
        if not self.dropped:
            return bytes(self._head + self._tail)
        gap = b"\n[... %d bytes dropped ...]\n" % self.dropped
        return bytes(self._head + gap + b"".join(part + b"\n[...]\n" for part in self._excerpts) + self._tail)

    def _keep_watched(self, excess: int) -> None:
        """Saves watched texts from the part that is dropped, so that a flood of output cannot hide a canary."""
        for text in list(self._watched):
            before = b"" if self.dropped else self._head[-len(text) :]
            window = before + self._tail[: excess + len(text) + _CONTEXT]
            at = window.find(text)
            if at >= 0:
                self._excerpts.append(bytes(window[max(0, at - _CONTEXT) : at + len(text) + _CONTEXT]))
                self._watched.remove(text)
