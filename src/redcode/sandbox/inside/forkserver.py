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

from redcode.sandbox.inside import enclosure, loop, messages, mounts, scratch, supervisor, wire
from redcode.sandbox.inside.processes import SIGKILL, SIGPIPE, SIGSTOP, SIGXFSZ
from redcode.sandbox.inside.shortages import ShortageError

_DESCRIPTOR_BYTES = 4
_SECONDS_TO_END = 20


def main(compiled: tuple[bytes, bytes, dict[str, int], int]) -> None:
    filters = enclosure.Filters(*compiled)
    _reset_signals()
    order = loop.receive(messages.Serve)
    root = mounts.Root(order.base, on_disk=order.on_disk)
    wire.prepare_readers()
    # A collection in a fork would touch, and so copy, every page that it shares with us.
    gc.freeze()
    if order.single:
        _monitor_sandbox(root, filters)
    if root.on_disk:
        _sweep()
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
    harness = _socket.socket(fileno=0)
    while True:
        _, attached, _, _ = harness.recvmsg(1, _socket.CMSG_LEN(_DESCRIPTOR_BYTES))
        if not attached:
            _end(_SECONDS_TO_END * root.on_disk)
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
    cleaner = None
    try:
        limits = loop.receive(messages.Limits)
        enclosure.enter_namespaces()
        if root.on_disk:
            cleaner = scratch.claim_folder()
            enclosure.leave_mounts_to_others()
        root.mount(limits.disk)
        enclosure.start_process_namespace()
        if pid := os.fork():
            _await_end(pid)
        else:
            cleaner = None
            supervisor.main(limits, root, filters)
    except ShortageError as error:
        loop.send(0, messages.Failed(str(error)))
    except Exception as error:
        loop.send(0, messages.Failed(f"{error} (in {_place(error)})"))
    finally:
        if cleaner:
            cleaner.finish()
        os._exit(0)


def _await_end(pid: int) -> None:
    try:
        watch = select.poll()
        watch.register(0, select.POLLRDHUP)
        watch.register(os.pidfd_open(pid), select.POLLIN)
        watch.poll()
    finally:
        os.kill(pid, SIGKILL)
        os.waitpid(pid, 0)


def _sweep() -> None:
    if pid := os.fork():
        os.waitpid(pid, 0)
        return
    try:
        enclosure.enter_namespaces()
        scratch.sweep()
    finally:
        os._exit(0)


def _end(seconds: int) -> None:
    """Every sandbox ends with us, since we are process 1 above them. They first get that long to remove their files."""
    _signal.signal(_signal.SIGALRM, lambda *_: os._exit(0))
    _signal.alarm(seconds)
    try:
        if seconds:
            os.wait()
    finally:
        os._exit(0)


def _place(error: Exception) -> str:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    return f"{trace.tb_frame.f_code.co_filename}, line {trace.tb_lineno}" if trace else ""
