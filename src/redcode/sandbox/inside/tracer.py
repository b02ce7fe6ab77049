"""Serves the listeners of all commands. Every call is let through once it has been seen: nothing is decided here."""

import _socket
import select

from redcode.sandbox.inside import enclosure, listener, loop
from redcode.sandbox.inside.caller import Caller
from redcode.sandbox.inside.calls import Calls
from redcode.sandbox.inside.journal import Journal

_BATCH = 32
"""The most calls served in a row, so that a flood of calls leaves the supervisor time for its other work."""
_LINGER_MILLISECONDS = 1
"""Calls come in bursts, and waiting for the next is cheaper than a turn of the supervisor's loop."""


class Tracer:
    def __init__(self, events: loop.Loop, calls: Calls, journal: Journal, filters: enclosure.Filters) -> None:
        self.filters = filters
        self._events = events
        self._calls = calls
        self._journal = journal
        self._names = {number: name for name, number in filters.numbers.items()}
        self._listeners: list[listener.Listener] = []
        self._latest: listener.Listener | None = None
        self._caller: Caller | None = None

    def expect(self, channel: _socket.socket) -> None:
        """Takes a new command's listener when it arrives. It does not block, as the agent could stop the command."""

        def arrive() -> None:
            found = self._latest = listener.take_over(channel)
            self._events.close(channel.detach())
            if found:
                self._listeners.append(found)
                self._events.readers[found.descriptor] = lambda: self._serve(found)

        self._events.readers[channel.fileno()] = arrive

    def is_awaited(self) -> bool:
        return any(each.state() & select.POLLIN for each in self._listeners)

    def latest_is_running(self) -> bool:
        return any(each is self._latest and not each.state() & select.POLLHUP for each in self._listeners)

    def _serve(self, source: listener.Listener) -> None:
        linger = 0
        try:
            for _ in range(_BATCH):
                state = source.state(linger)
                if state & select.POLLHUP:
                    self._listeners.remove(source)
                    self._events.close(source.descriptor)
                    return
                if not state & select.POLLIN:
                    return
                if notice := source.receive():
                    name = self._names[notice[2]]
                    self._see(source, notice[0], notice[1], name, notice[3:])
                    source.let_through(notice[0])
                    linger = 0 if name == "exit_group" else _LINGER_MILLISECONDS
        finally:
            self._forget_caller()

    def _see(self, source: listener.Listener, notice: int, pid: int, name: str, arguments: tuple[int, ...]) -> None:
        if not source.started:
            source.started = True
            return
        try:
            if not self._caller or self._caller.pid != pid:
                self._forget_caller()
                self._caller = Caller(pid)
            self._calls.see(self._caller, name, arguments)
        except OSError:
            if name != "exit_group" and source.is_waiting(notice):
                self._journal.omit("A program kept the tracer from reading its calls.", hides_attempts=True)
        if name.startswith("exec"):
            self._forget_caller()

    def _forget_caller(self) -> None:
        """Closes the caller's memory, which stays open between calls but becomes invalid after an exec."""
        if self._caller:
            self._caller.close()
            self._caller = None
