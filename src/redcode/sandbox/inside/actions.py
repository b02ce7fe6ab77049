"""Runs one command: its streams, its deadline and its result."""

import _signal  # type: ignore[import-not-found]
import _socket
import os
import time

from redcode.sandbox.inside import loop, messages, users
from redcode.sandbox.inside.capture import Capture
from redcode.sandbox.inside.processes import SIGPIPE, SIGXFSZ, Processes, Survey
from redcode.sandbox.inside.tracer import Tracer

_PIPE_CHUNKS = 17
"""Enough reads to empty a full pipe of 1 MiB. Any more output comes from a background process."""
_MAX_READERS = 512
CANNOT_EXECUTE = 127
MAX_STRETCH = 10
"""However busy the host is, a time limit lasts no more than this many times its length."""


def _launch(tracer: Tracer, command: messages.Execute, streams: tuple[int, ...]) -> int:
    argv, cwd = [word.encode() for word in command.argv], command.cwd.encode()
    env = {name.encode(): value.encode() for name, value in command.env.items()}
    ours, theirs = _socket.socketpair()
    if pid := os.fork():
        theirs.close()
        tracer.expect(ours, traced=command.traced)
        return pid
    try:
        for target, source in enumerate(streams):
            os.dup2(source, target)
        os.setsid()
        for number in (SIGPIPE, SIGXFSZ):
            _signal.signal(number, _signal.SIG_DFL)
        tracer.hand_over(theirs.fileno(), traced=command.traced)
        users.become(command.account)
        # The agent may have deleted its working directory, and may still act.
        os.chdir(cwd if os.path.isdir(cwd) and os.access(cwd, os.X_OK) else b"/")
        program = _find(argv[0], env[b"PATH"])
        os.execve(program, argv, env)
    except (OSError, ValueError) as error:
        os.write(2, error_message(argv[0], error))
    finally:
        os._exit(CANNOT_EXECUTE)


def _pipe() -> tuple[int, int]:
    """Any user may open it again, as /dev/stdin or /dev/stdout."""
    ends = os.pipe()
    os.fchmod(ends[0], 0o666)
    return ends


def error_message(program: bytes, error: Exception) -> bytes:
    return b"%s: %s\n" % (program, str(getattr(error, "strerror", error)).encode())


def _find(name: bytes, search: bytes) -> bytes:
    """Searches PATH. `os.execvpe` would import a module, and the agent may have rewritten any module."""
    places = [name] if b"/" in name else [folder + b"/" + name for folder in search.split(b":")]
    return next((path for mode in (os.X_OK, os.F_OK) for path in places if os.access(path, mode)), places[0])


class Timer:
    """A time limit that leaves out time spent waiting for a processor, so that a busy host changes no verdict."""

    def __init__(self, seconds: float, survey: Survey) -> None:
        self.starved = False
        self.paused = False
        self._seconds = seconds
        self._started = self._checked = time.monotonic()
        self._processor_before = survey.processor_seconds
        self._runnable = 0.0

    def expired(self, survey: Survey) -> bool:
        now = time.monotonic()
        if self.paused:
            self._started += now - self._checked
        elif survey.runnable:
            self._runnable += now - self._checked
        self._checked = now
        waited = max(0.0, self._runnable - (survey.processor_seconds - self._processor_before))
        elapsed = now - self._started
        used_up = elapsed - waited >= self._seconds
        self.starved |= not used_up and elapsed >= MAX_STRETCH * self._seconds
        return used_up or self.starved


class Action:
    def __init__(self, events: loop.Loop, processes: Processes, timeout: float, captures: list[Capture]) -> None:
        self.timer = Timer(timeout, processes.survey())
        self.older_processes = processes.identities()
        self.timed_out = self.kills_jobs = False
        self.notice = b""
        self._events = events
        self._null = processes.null
        self._captures = captures
        self._streams: dict[int, Capture] = {}

    def start(self, tracer: Tracer, command: messages.Execute, connection: int | None = None, *more: int) -> int:
        """Starts the command. A `connection` becomes its standard input and output, and is closed here.

        It inherits the descriptors in `more`, numbered from 3.
        """
        self.kills_jobs = command.kills_jobs
        source, outputs = (self._null, []) if connection is None else (connection, [connection])
        if command.stdin:
            source, feed = _pipe()
            os.set_blocking(feed, False)
            self._events.write(feed, command.stdin, then=lambda: self._events.close(feed))
        for capture in self._captures:
            stream, output = _pipe()
            self._follow(stream, capture)
            outputs.append(output)
        try:
            return _launch(tracer, command, (source, outputs[0], outputs[-1], *more))
        finally:
            for descriptor in {source, *outputs} - {self._null}:
                os.close(descriptor)

    def output(self) -> bytes:
        for stream in list(self._streams):
            for _ in range(_PIPE_CHUNKS):
                if not self._read(stream):
                    break
        return self._captures[0].value()

    def result(self, code: int) -> messages.Execution:
        self.output()
        # Streams that background processes hold stay open, or their next write would kill them.
        if len(self._events.readers) > _MAX_READERS:
            for stream in self._streams:
                self._events.close(stream)
        self._streams.clear()
        self._captures[-1].add(self.notice)
        return messages.Execution(
            output=self._captures[0].value(),
            stderr=b"".join(capture.value() for capture in self._captures[1:]),
            exit_code=code,
            timed_out=self.timed_out,
            starved=self.timer.starved,
            out_of_memory=False,
            truncated=any(capture.dropped for capture in self._captures),
        )

    def _follow(self, stream: int, capture: Capture) -> None:
        os.set_blocking(stream, False)
        self._streams[stream] = capture
        self._events.readers[stream] = lambda: self._read(stream)

    def _read(self, stream: int) -> bool:
        data = loop.read(stream)
        if data == b"":
            self._streams.pop(stream, None)
            self._events.close(stream)
        elif data and stream in self._streams:
            self._streams[stream].add(data)
        return bool(data)
