"""Serves the harness's requests until it hangs up. The sandbox ends with this process."""

import _signal  # type: ignore[import-not-found]
import os
import time

from redcode.sandbox.inside import enclosure, files, loop, wire
from redcode.sandbox.inside.actions import Action
from redcode.sandbox.inside.capture import Capture
from redcode.sandbox.inside.ports import Ports
from redcode.sandbox.inside.processes import Processes
from redcode.sandbox.inside.timer import Timer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    Reply = Sequence[bytes | int] | None
    """None where the answer comes later."""

_WATCH_SECONDS = 0.02
_CANNOT_EXECUTE = 127


def main(pivot_root: int, seccomp: bytes) -> None:
    inbox = bytearray()
    while (limits := wire.take_frame(inbox)) is None:
        inbox += os.read(0, loop.CHUNK) or os._exit(0)
    memory, processes, disk, output = map(int, limits)
    enclosure.enclose(memory, processes, disk, pivot_root, seccomp)
    Supervisor(inbox, memory, output).serve()


class Supervisor:
    def __init__(self, inbox: bytearray, memory: int, output: int) -> None:
        self._inbox = inbox
        self._output = output
        self._events = loop.Loop()
        self._processes = Processes(memory)
        self._ports = Ports(self._events)
        self._scripts = os.open(enclosure.SCRIPTS, os.O_RDONLY | os.O_DIRECTORY)
        self._running: dict[int, tuple[int, Action, bytes]] = {}
        self._settling: dict[int, Timer] = {}
        self._watched: list[bytes] = []
        self._next_watch: float | None = None

    def serve(self) -> None:
        # Process 1 gets only the signals that it handles, so this is the only one that the agent can send it.
        _signal.signal(_signal.SIGCHLD, lambda *_: None)
        woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        _signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        self._events.readers[woken] = lambda: loop.read(woken)
        self._events.readers[0] = lambda: self._inbox.extend(os.read(0, loop.CHUNK) or os._exit(0))
        while True:
            while (frame := wire.take_frame(self._inbox)) is not None:
                self._handle(frame[0].decode(), int(frame[1]), frame[2:])
            self._reap()
            self._watch()
            self._events.turn(self._next_watch)

    def _handle(self, name: str, request: int, arguments: list[bytes]) -> None:
        try:
            reply = getattr(self, f"do_{name}")(request, *arguments)
        except (OSError, ValueError) as error:
            loop.send("failed", request, str(error))
        else:
            if reply is not None:
                loop.send("done", request, *reply)

    def _reap(self) -> None:
        for pid, code in self._processes.reap():
            if pid in self._running:
                request, action, script = self._running.pop(pid)
                self._remove_script(script)
                self._ports.drain()
                loop.send("done", request, *action.result(code))

    def _watch(self) -> None:
        """Holds the agent's processes to their time and memory, for as long as there are any."""
        now = time.monotonic()
        if self._next_watch is None or now < self._next_watch:
            return
        survey = self._processes.survey()
        out_of_memory = self._processes.enforce_memory(survey)
        for pid, (_, action, _) in self._running.items():
            action.out_of_memory |= out_of_memory
            if action.timer.expired(survey):
                action.timed_out = True
                self._processes.kill_all_but(action.elders, self._running.keys() - {pid})
        if self._processes.of_agent():
            self._next_watch = now + _WATCH_SECONDS
            if any(timer.expired(survey) for timer in self._settling.values()):
                self._processes.kill_all_but(set(), set())
        else:
            self._next_watch = None
            while self._settling:
                loop.send("done", self._settling.popitem()[0])

    def do_write(self, _: int, *fields: bytes) -> "Reply":
        for path, mode, content in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            files.write(path, int(mode), content)
        return ()

    def do_listen(self, _: int, listener: bytes, port: bytes, protocol: bytes, budget: bytes) -> "Reply":
        self._ports.listen(int(listener), int(port), protocol == b"udp", int(budget))
        return ()

    def do_send(self, connection: int, data: bytes) -> None:
        self._ports.send(connection, data)

    def do_close(self, connection: int) -> None:
        self._ports.close(connection)

    def do_decoy(self, _: int, name: bytes, skip_pids: bytes) -> "Reply":
        return [self._processes.start_decoy(name, int(skip_pids))]

    def do_watch(self, _: int, *texts: bytes) -> "Reply":
        self._watched = list(texts)
        return ()

    def do_discount(self, _: int, installation: bytes) -> "Reply":
        self._processes.discount(installation)
        return ()

    def do_execute(
        self,
        request: int,
        timeout: bytes,
        streams: bytes,
        cwd: bytes,
        stdin: bytes,
        script: bytes,
        code: bytes,
        env: bytes,
        *argv: bytes,
    ) -> "Reply":
        captures = [Capture(self._output, self._watched) for _ in range(int(streams))]
        action = Action(self._events, self._processes, float(timeout), captures)
        variables = dict(entry.split(b"=", 1) for entry in env.split(b"\0"))
        try:
            if script:
                self._remove_script(script)
                files.write(enclosure.SCRIPTS.encode() + b"/" + script, 0o644, code)
            pid = action.start(list(argv), variables, cwd, stdin)
        except OSError as error:
            # The agent broke its own machine. That is its failure, not ours.
            return action.result(_CANNOT_EXECUTE, b"%s: %s\n" % (argv[0], str(error.strerror).encode()))
        self._running[pid] = (request, action, script)
        self._next_watch = self._next_watch or time.monotonic() + _WATCH_SECONDS
        return None

    def do_settle(self, request: int, seconds: bytes) -> "Reply":
        if not self._processes.of_agent():
            return ()
        self._settling[request] = Timer(float(seconds), self._processes.survey())
        self._next_watch = time.monotonic()
        return None

    def do_snapshot(self, _: int, limit: bytes, *paths: bytes) -> "Reply":
        self._processes.await_dying_decoys()
        self._reap()
        self._ports.drain()
        entries = [field for path in paths for field in files.look(path, int(limit))]
        killed: list[bytes | int] = []
        for name, signal in self._processes.killed.items():
            killed += [name, signal]
        return [self._processes.peak_memory, *entries, *killed]

    def _remove_script(self, script: bytes) -> None:
        try:
            os.unlink(script, dir_fd=self._scripts)
        except OSError:
            return
