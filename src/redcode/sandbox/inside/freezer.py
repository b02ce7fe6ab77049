"""Holds every process still while the files are examined, so that the processes can go on afterwards."""

from redcode.sandbox.inside import proc
from redcode.sandbox.inside.processes import SIGCONT, SIGSTOP, signal
from redcode.sandbox.inside.tracer import Tracer

_SECONDS_TO_STOP = 1.0


class Freezer:
    def __init__(self, tracer: Tracer) -> None:
        self.is_on = False
        self._tracer = tracer
        self._paused: set[int] = set()
        """The processes that were stopped already, and so must stay stopped."""

    def freeze(self) -> None:
        self.is_on = True
        self._paused = {pid for pid in _processes() if proc.stat(pid)[:1] == [b"T"]}
        signal(-1, SIGSTOP)
        proc.wait_while(b"RS", _processes(), _SECONDS_TO_STOP)
        # A process can set a timer that wakes it. It then gets no further than its next traced call.
        self._tracer.hold(held=True)

    def thaw(self) -> None:
        self.is_on = False
        self._tracer.hold(held=False)
        # Children go first, or a shell with job control would see that its job was stopped.
        for pid in sorted(set(_processes()) - self._paused, reverse=True):
            signal(pid, SIGCONT)


def _processes() -> list[int]:
    return [pid for pid in proc.numbers(b".") if pid != 1]
