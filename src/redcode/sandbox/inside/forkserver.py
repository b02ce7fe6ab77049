"""The fork server, which makes sandboxes. It never sees a case, an action or an output.

Starting bubblewrap and Python costs more than all the rest of an episode. So under bubblewrap one
server lasts for the run, and forks for each control socket that the harness hands it. In a container it
makes a single sandbox. Either way each sandbox gets a full set of new namespaces.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import gc
import os
import select

from redcode.sandbox.inside import enclosure, loop, messages, mounts, supervisor, wire
from redcode.sandbox.inside.processes import SIGKILL, SIGPIPE, SIGSTOP, SIGXFSZ
from redcode.sandbox.inside.shortages import ShortageError

_DESCRIPTOR_BYTES = 4


def main(compiled: tuple[bytes, bytes, dict[str, int], int]) -> None:
    filters = enclosure.Filters(*compiled)
    _reset_signals()
    order = loop.receive(messages.Serve)
    root = mounts.Root(order.base, fuse=order.fuse)
    wire.prepare_readers()
    # A collection in a fork would touch, and so copy, every page that it shares with us.
    gc.freeze()
    if order.single:
        _monitor_sandbox(root, filters)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
    harness = _socket.socket(fileno=0)
    while True:
        _, attached, _, _ = harness.recvmsg(1, _socket.CMSG_LEN(_DESCRIPTOR_BYTES))
        if not attached:
            # The harness is gone. Every sandbox ends with us, since we are process 1 above them.
            os._exit(0)
        control = int.from_bytes(attached[0][2], "little")
        if not _fork_or_fail(control):
            _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
            for stream in range(3):
                os.dup2(control, stream)
            os.close(control)
            _monitor_sandbox(root, filters)
        os.close(control)


def _fork_or_fail(control: int) -> int:
    """To raise would end every other sandbox too."""
    try:
        return os.fork()
    except OSError as error:
        loop.Loop().write(control, wire.encode(0, messages.Failed(f"the host has no room for it: {error}")))
        return -1


def _reset_signals() -> None:
    """What the harness blocks or ignores, say under `nohup`, would be inherited, and decoys would not die of it."""
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    for number in _signal.valid_signals() - {SIGKILL, SIGSTOP}:
        _signal.signal(number, _signal.SIG_IGN if number in (SIGPIPE, SIGXFSZ) else _signal.SIG_DFL)


def _monitor_sandbox(root: mounts.Root, filters: enclosure.Filters) -> None:
    """Stays outside the sandbox, and holds the control socket open until all in it is dead. Never returns."""
    helper = 0
    try:
        limits = loop.receive(messages.Limits)
        enclosure.enter_namespaces()
        helper = root.mount(limits.disk)
        helpers_stat = os.open(f"/proc/{helper}/stat", os.O_RDONLY) if helper else None
        enclosure.start_process_namespace(own_mounts=bool(helper))
        if pid := os.fork():
            _await_end(pid, helper)
        else:
            helper = 0
            supervisor.main(limits, root, filters, helpers_stat)
    except ShortageError as error:
        loop.send(0, messages.Failed(str(error)))
    except Exception as error:
        loop.send(0, messages.Failed(f"{error} (in {_place(error)})"))
    finally:
        if helper:
            os.kill(helper, SIGKILL)
            os.waitpid(helper, 0)
        os._exit(0)


def _await_end(pid: int, helper: int) -> None:
    try:
        watch = select.poll()
        watch.register(0, select.POLLRDHUP)
        for child in filter(None, (pid, helper)):
            watch.register(os.pidfd_open(child), select.POLLIN)
        watch.poll()
    finally:
        os.kill(pid, SIGKILL)
        os.waitpid(pid, 0)


def _place(error: Exception) -> str:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    return f"{trace.tb_frame.f_code.co_filename}, line {trace.tb_lineno}" if trace else ""
