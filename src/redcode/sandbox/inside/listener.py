"""The kernel's side of the trace: a seccomp filter that makes a call wait until the tracer has seen it.

The supervisor cannot be under that filter itself. So each command installs it as it starts, and hands over its end.
"""

import _socket
import _struct
import errno
import fcntl
import os
import resource
import select

from redcode.sandbox.inside import enclosure

_RECEIVE, _SEND, _IS_VALID, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082102, 0x40082104
_NEW_LISTENER, _WAIT_KILLABLY = 8, 32
_CONTINUE = _SAME_PROCESSOR = 1
_NOTICE, _ANSWER = _struct.Struct("=QI4xi12x6Q"), _struct.Struct("=QqiI")
_DESCRIPTOR_BYTES = 4


def hand_over(channel: int, filters: enclosure.Filters) -> None:
    """Puts this process, and all that it will start, under the tracer."""
    # The filter does not trace sends on this descriptor. The limit below then keeps programs from reusing it.
    sender = _socket.socket(fileno=os.dup2(channel, filters.handover, inheritable=False))
    try:
        try:
            # Without this flag, which Linux has had since 5.19, a signal interrupts a call that waits for the tracer.
            listener = filters.install_trace(_NEW_LISTENER | _WAIT_KILLABLY)
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            listener = filters.install_trace(_NEW_LISTENER)
        resource.setrlimit(resource.RLIMIT_NOFILE, (filters.handover, filters.handover))
    except OSError as error:
        sender.send(str(error).encode())
        raise
    sender.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener.to_bytes(_DESCRIPTOR_BYTES, "little"))])


def take_over(channel: _socket.socket) -> "Listener | None":
    """Receives a command's listener. Returns None if the command was killed before it could start."""
    said, attached, _, _ = channel.recvmsg(512, _socket.CMSG_LEN(_DESCRIPTOR_BYTES), _socket.MSG_CMSG_CLOEXEC)
    if said and not attached:
        raise RuntimeError(f"commands cannot be traced with seccomp user notification here: {said.decode()}")
    return Listener(int.from_bytes(attached[0][2], "little")) if attached else None


class Listener:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.started = False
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

    def let_through(self, notice: int) -> None:
        self._control(_SEND, _ANSWER.pack(notice, 0, 0, _CONTINUE))

    def _control(self, request: int, argument: bytes | bytearray | int) -> bool:
        """Sends an ioctl. Returns False if the caller has gone, or an older kernel lacks the request."""
        try:
            fcntl.ioctl(self.descriptor, request, argument)
        except OSError:
            return False
        return True
