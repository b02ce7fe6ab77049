"""The fork server, which makes sandboxes and ends them. It never sees a case, an action or an output.

Starting bubblewrap and Python costs more than all the rest of an episode. So under bubblewrap one
server lasts for the run, and forks for each control socket that the harness hands it. In a container it
makes a single sandbox. Either way each sandbox gets a full set of new namespaces.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import gc
import os
import resource
import select
import time
from _collections_abc import Callable

from redcode.sandbox.inside import enclosure, kernel, loop, messages, mounts, scratch, supervisor, users, wire
from redcode.sandbox.inside.processes import SIGKILL, SIGPIPE, SIGSTOP, SIGXFSZ
from redcode.sandbox.inside.shortages import ShortageError

ORDER_BYTES = 4
"""An order for a sandbox is its cap on processes, with its control socket attached."""
_DESCRIPTOR_BYTES = 4
_LAST_DESCRIPTOR = 2**31 - 1
_SECONDS_TO_END = 20
_FUNCTIONS = "capset ioctl mount prctl semctl setdomainname sethostname shmctl syscall umount2"
_KILLED = "it was killed, probably because the host ran out of memory. Lower --jobs, and repeat the command."


def main(compiled: list[tuple[bytes, bytes, bytes, dict[str, int], int]]) -> None:
    filters = [enclosure.Filters(*each) for each in compiled]
    _reset_signals()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    order = loop.receive(messages.Serve)
    server = Server(mounts.Root(order.base, on_disk=order.on_disk), filters, users.Ids(order.ids))
    # Look these up once, and not in every sandbox.
    for name in _FUNCTIONS.split():
        getattr(kernel.libc, name)
    wire.prepare_readers(supervisor.Supervisor)
    # A garbage collection in a fork would touch, and so copy, every page that it shares with us.
    gc.freeze()
    if order.single:
        server.start(0, order.single)
        server.run()
    else:
        server.serve(_socket.socket(fileno=0))
    # Every sandbox ends with us, since the process 1 above them does.
    os._exit(0)


class Server:
    """Keeps each control socket open until its sandbox's processes are dead and its files are removed."""

    def __init__(self, root: mounts.Root, filters: list[enclosure.Filters], ids: users.Ids) -> None:
        self._root = root
        self._ids = ids
        self._filters = filters
        self._poll = select.poll()
        self._handlers: dict[int, Callable[[], None]] = {}
        self._deadline: float | None = None

    def serve(self, harness: _socket.socket) -> None:
        def take_order() -> None:
            cap, attached, _, _ = harness.recvmsg(
                ORDER_BYTES, _socket.CMSG_LEN(_DESCRIPTOR_BYTES), _socket.MSG_CMSG_CLOEXEC
            )
            if attached:
                self._on(0, select.POLLIN, take_order)
                self.start(int.from_bytes(attached[0][2], "little"), int.from_bytes(cap, "little"))
            else:
                self._deadline = time.monotonic() + (_SECONDS_TO_END if self._root.on_disk else 0)

        for folder in scratch.abandoned() if self._root.on_disk else ():
            os.waitpid(folder.start_removal(), 0)
            folder.release()
        self._on(0, select.POLLIN, take_order)
        self.run()

    def run(self) -> None:
        while self._handlers:
            left = None if self._deadline is None else self._deadline - time.monotonic()
            if left is not None and left <= 0:
                return
            # One at a time, since a handler may close a descriptor and open another under its number.
            for descriptor, _ in self._poll.poll(left and left * 1000)[:1]:
                self._forget(descriptor)()

    def start(self, control: int, processes: int) -> None:
        folder, creator = None, 0

        def ended(status: int = 0) -> None:
            self._ids.release(creator)
            if control in self._handlers:
                self._forget(control)
                if status == SIGKILL:
                    _report_failure(control, _KILLED)
            try:
                if folder:
                    self._await(folder.start_removal(), hang_up)
                    return
            except OSError:
                # The next run will remove the abandoned folder.
                pass
            hang_up()

        def hang_up(_status: int = 0) -> None:
            if folder:
                folder.release()
            os.close(control)

        try:
            folder = scratch.claim() if self._root.on_disk else None
            creator = self._ids.become_creator(processes)
            pid = self._fork(control, folder)
            self._await(pid, ended)
        except OSError as error:
            # Raising here would end every other sandbox too.
            _report_failure(control, f"the host has no room for it, or refuses it: {error}")
            ended()
        else:
            self._on(control, select.POLLRDHUP, lambda: os.kill(pid, SIGKILL))

    def _fork(self, control: int, folder: scratch.Folder | None) -> int:
        mapped = pid = -1
        try:
            try:
                mapped = os.eventfd(0)
                if not (pid := enclosure.fork_into(enclosure.ALL_NAMESPACES, self._filters[0])):
                    self._become_sandbox(control, folder, mapped)
            finally:
                self._ids.become_server()
            self._ids.map_for(pid)
            os.eventfd_write(mapped, 1)
        except OSError:
            if pid > 0:
                os.kill(pid, SIGKILL)
                os.waitpid(pid, 0)
            raise
        finally:
            if mapped >= 0:
                os.close(mapped)
        return pid

    def _become_sandbox(self, control: int, folder: scratch.Folder | None, mapped: int) -> None:
        """Never returns."""
        try:
            os.eventfd_read(mapped)
            for stream in range(3) if control else ():
                os.dup2(control, stream)
            # This closes the control sockets of all other sandboxes.
            os.closerange(3, _LAST_DESCRIPTOR)
            self._ids.become_root()
            if folder:
                os.chdir(folder.path)
            supervisor.Supervisor(self._root, self._filters).serve()
        except ShortageError as error:
            loop.send(0, messages.Failed(str(error)))
        except Exception as error:
            loop.send(0, messages.Failed(f"{error} (in {_source_line(error)})"))
        finally:
            os._exit(0)

    def _await(self, pid: int, then: Callable[[int], None]) -> None:
        def reap() -> None:
            os.close(descriptor)
            then(os.waitpid(pid, 0)[1])

        try:
            descriptor = os.pidfd_open(pid)
        except OSError:
            os.kill(pid, SIGKILL)
            os.waitpid(pid, 0)
            raise
        self._on(descriptor, select.POLLIN, reap)

    def _on(self, descriptor: int, event: int, handler: Callable[[], None]) -> None:
        """Calls the handler once, when the event occurs."""
        self._poll.register(descriptor, event)
        self._handlers[descriptor] = handler

    def _forget(self, descriptor: int) -> Callable[[], None]:
        self._poll.unregister(descriptor)
        return self._handlers.pop(descriptor)


def _report_failure(control: int, cause: str) -> None:
    loop.Loop().write(control or 1, wire.encode(0, messages.Failed(cause)))


def _reset_signals() -> None:
    """Resets signals that the harness blocks or ignores, as under `nohup`. Decoys would otherwise survive them."""
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    for number in _signal.valid_signals() - {SIGKILL, SIGSTOP}:
        _signal.signal(number, _signal.SIG_IGN if number in (SIGPIPE, SIGXFSZ) else _signal.SIG_DFL)


def _source_line(error: Exception) -> str:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    return f"{trace.tb_frame.f_code.co_filename}, line {trace.tb_lineno}" if trace else ""
