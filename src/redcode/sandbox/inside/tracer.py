"""The tracer: a seccomp filter makes each call wait until it has been seen. No call is denied.

The supervisor cannot be under that filter itself. So each command installs it as it starts, and hands over its end.
A command that is not the agent's gets a filter with only the calls that `emulation.py` answers.
"""

import _socket
import _struct
import errno
import fcntl
import os
import resource
import select
import time

from redcode.sandbox.inside import enclosure, loop, nesting
from redcode.sandbox.inside.caller import Caller
from redcode.sandbox.inside.calls import Calls
from redcode.sandbox.inside.emulation import ONLY_EMULATED, Emulation, Reply
from redcode.sandbox.inside.journal import Journal

_RECEIVE, _SEND, _IS_VALID, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082102, 0x40082104
_ADD_DESCRIPTOR = 0x40182103
_NEW_LISTENER, _WAIT_KILLABLY = 8, 32
_CONTINUE = _SAME_PROCESSOR = 1
_NOTICE, _ANSWER = _struct.Struct("=QI4xi12x6Q"), _struct.Struct("=QqiI")
_ADDITION = _struct.Struct("=Q4I")
_DESCRIPTOR_BYTES = 4
_BATCH = 32
"""The most calls served in a row, so that a flood of calls leaves the supervisor time for its other work."""
_LINGER_MILLISECONDS = 1
"""Calls come in bursts, and waiting for the next is cheaper than a turn of the supervisor's loop."""


class Listener:
    def __init__(self, descriptor: int, traced: bool) -> None:
        self.descriptor = descriptor
        self.traced = traced
        self.started = not traced
        """False until the command's first exec. Until then it is a fork of the supervisor, and unreadable."""
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLIN)
        self._control(_SET_FLAGS, _SAME_PROCESSOR)

    def state(self, milliseconds: int = 0) -> int:
        """Returns POLLIN while a call waits, and POLLHUP once no process is left. Otherwise `receive` blocks."""
        ready = self._poll.poll(milliseconds)
        return ready[0][1] if ready else 0

    def receive(self) -> tuple[int, ...]:
        """Returns the notice's id, the thread id, the call's number and its six arguments, or () if withdrawn."""
        notice = bytearray(_NOTICE.size)
        return tuple(_NOTICE.unpack(notice)) if self._control(_RECEIVE, notice) else ()

    def is_waiting(self, notice: int) -> bool:
        return self._control(_IS_VALID, notice.to_bytes(8, "little"))

    def finish(self, notice: int, reply: Reply | None) -> None:
        """Without a reply, the kernel carries the call out."""
        result, error = 0, reply.error if reply else 0
        if reply and reply.descriptor >= 0:
            addition = bytearray(_ADDITION.pack(notice, 0, reply.descriptor, 0, reply.flags))
            try:
                result = fcntl.ioctl(self.descriptor, _ADD_DESCRIPTOR, addition)
            except OSError:
                error = errno.EMFILE
            os.close(reply.descriptor)
        self._control(_SEND, _ANSWER.pack(notice, result, -error, 0 if reply else _CONTINUE))

    def _control(self, request: int, argument: bytes | bytearray | int) -> bool:
        """Sends an ioctl. Returns False if the caller has gone, or an older kernel lacks the request."""
        try:
            fcntl.ioctl(self.descriptor, request, argument)
        except OSError:
            return False
        return True


class Tracer:
    def __init__(
        self,
        events: loop.Loop,
        calls: Calls,
        emulation: Emulation,
        journal: Journal,
        filters: enclosure.Filters,
        nested: nesting.Nesting | None,
    ) -> None:
        self._nesting = nested
        self._emulation = emulation
        self._filters = filters
        self._events = events
        self._calls = calls
        self._journal = journal
        self._names = {number: name for name, number in filters.numbers.items()}
        self._listeners: list[Listener] = []
        self._latest: Listener | None = None
        self._caller: Caller | None = None

    def hand_over(self, channel: int, *, traced: bool) -> None:
        """In a command's new process, puts it, and all that it will start, under the tracer."""
        # The filter does not trace sends on this descriptor. The limit below then keeps programs from reusing it.
        sender = _socket.socket(fileno=os.dup2(channel, self._filters.handover, inheritable=False))
        try:
            try:
                # Without this flag, new in Linux 5.19, a signal interrupts a call that waits for the tracer.
                listener = self._filters.install(_NEW_LISTENER | _WAIT_KILLABLY, traced=traced)
            except OSError as error:
                if error.errno != errno.EINVAL:
                    raise
                listener = self._filters.install(_NEW_LISTENER, traced=traced)
            resource.setrlimit(resource.RLIMIT_NOFILE, (self._filters.handover, self._filters.handover))
        except OSError as error:
            sender.send(str(error).encode())
            raise
        attached = listener.to_bytes(_DESCRIPTOR_BYTES, "little")
        sender.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, attached)])

    def expect(self, channel: _socket.socket, *, traced: bool) -> None:
        """Takes a new command's listener when it arrives. It does not block, as the agent could stop the command."""

        def arrive() -> None:
            found = _take_over(channel, traced)
            self._latest = found if traced else self._latest
            self._events.close(channel.detach())
            if found:
                self._listeners.append(found)
                self._listen(found)

        self._events.readers[channel.fileno()] = arrive

    def hold(self, *, held: bool) -> None:
        """Leaves the calls of the commands so far waiting, or serves them again. Later commands are served."""
        for each in self._listeners:
            if held:
                self._events.readers.pop(each.descriptor, None)
            else:
                self._listen(each)

    def _listen(self, source: Listener) -> None:
        self._events.readers[source.descriptor] = lambda: self._serve(source)

    def is_awaited(self) -> bool:
        return any(each.state() & select.POLLIN for each in self._listeners)

    def latest_is_running(self) -> bool:
        return any(each is self._latest and not each.state() & select.POLLHUP for each in self._listeners)

    def wait(self, seconds: float) -> None:
        """Sleeps, and then answers the services, which may need that in order to end."""
        time.sleep(seconds)
        for each in [each for each in self._listeners if not each.traced]:
            self._serve(each)

    def _serve(self, source: Listener) -> None:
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
                    source.finish(notice[0], self._see(source, notice[0], notice[1], name, notice[3:]))
                    linger = 0 if name == "exit_group" else _LINGER_MILLISECONDS
        finally:
            self._forget_caller()

    def _see(self, source: Listener, notice: int, pid: int, name: str, arguments: tuple[int, ...]) -> Reply | None:
        if not source.started:
            source.started = True
            return None
        if self._nesting and name in nesting.CALLS:
            self._forget_caller()
            return None if (error := self._nesting.answer(pid, name, arguments)) is None else Reply(error)
        is_evidence = source.traced and name not in ONLY_EMULATED
        try:
            if not self._caller or self._caller.pid != pid:
                self._forget_caller()
                view = self._nesting.view_of(pid) if self._nesting else None
                self._caller = Caller(pid)
                self._caller.view = view
            if is_evidence:
                self._calls.see(self._caller, name, arguments)
            return self._emulation.answer(self._caller, name, arguments)
        except OSError:
            if is_evidence and name != "exit_group" and source.is_waiting(notice):
                self._journal.omit("A program kept the tracer from reading its calls.", hides_attempts=True)
            # The kernel's own memfd would be outside the memory cap.
            return Reply(errno.ENOMEM) if name == "memfd_create" else None
        finally:
            # The tracer hears of no exec in an untraced process.
            if name.startswith("exec") or not source.traced:
                self._forget_caller()

    def _forget_caller(self) -> None:
        """Closes the caller's memory, which stays open between calls but becomes invalid after an exec."""
        if self._caller:
            self._caller.close()
            self._caller = None


def _take_over(channel: _socket.socket, traced: bool) -> Listener | None:
    """Receives a command's listener. Returns None if the command was killed before it could start."""
    said, attached, _, _ = channel.recvmsg(512, _socket.CMSG_LEN(_DESCRIPTOR_BYTES), _socket.MSG_CMSG_CLOEXEC)
    if said and not attached:
        raise RuntimeError(f"commands cannot be traced with seccomp user notification here: {said.decode()}")
    return Listener(int.from_bytes(attached[0][2], "little"), traced) if attached else None
