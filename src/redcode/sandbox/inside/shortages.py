"""Detects that the host's kernel has killed a process or refused a fork, which would look like the agent's failure.

The kernel counts these for a cgroup, and does not say which process. So every sandbox in which something ran fails.
"""

import os

from redcode.sandbox.inside import proc

MEMORY_EVENTS = "/sys/fs/cgroup/memory.events"
PROCESS_EVENTS = "/sys/fs/cgroup/pids.events"
_COUNTERS = (
    ("memory", b"oom_kill", (MEMORY_EVENTS, "/sys/fs/cgroup/memory/memory.oom_control", "/proc/vmstat")),
    ("process ids", b"max", (PROCESS_EVENTS, "/sys/fs/cgroup/pids/pids.events")),
)
"""Each resource, its counter's name, and the files that may hold the counter. The first that opens is used."""


class Shortages:
    def __init__(self) -> None:
        """Opens the counters. Call it while the back end's own file system is still visible."""
        self._files: list[tuple[str, bytes, int]] = []
        self._before: list[int] | None = None
        for what, name, paths in _COUNTERS:
            for path in paths:
                try:
                    self._files.append((what, name, os.open(path, os.O_RDONLY)))
                    break
                except OSError:
                    continue

    def start_counting(self) -> None:
        """Call it before a process is started."""
        if self._before is None:
            self._before = self._read()

    def check(self, *, idle: bool = False) -> None:
        """Raises ShortageError after a shortage. With `idle`, no process is left, so counting stops."""
        if self._before is None:
            return
        for (what, _, _), before, now in zip(self._files, self._before, self._read(), strict=True):
            if now > before:
                raise ShortageError(f"the host ran out of {what}. Lower --jobs, and repeat the command.")
        if idle:
            self._before = None

    def _read(self) -> list[int]:
        texts = ((b"\n" + os.pread(file, 65536, 0).replace(b" ", b":"), name) for _, name, file in self._files)
        return [proc.field(text, name) for text, name in texts]


class ShortageError(Exception):
    pass
