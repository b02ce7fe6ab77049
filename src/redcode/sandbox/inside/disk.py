"""Enforces the disk cap by polling, for files on the host's disk, which has no quota for a folder."""

import os
import time

from redcode.sandbox.inside import proc
from redcode.sandbox.inside.diff import Diff
from redcode.sandbox.inside.shortages import ShortageError

OVER_THE_CAP = b"\nNo space left on device: the disk limit was passed, and the processes were killed.\n"
_MIB = 1024 * 1024
_HOSTS_RESERVE = 512 * _MIB
_MOST_OVERSHOOT = 1024 * _MIB
_GRACE = _MIB
"""Extra room, so that an agent that has filled its disk can still act."""
_PAUSE_FACTOR = 10
"""Counting is costly, so a routine count waits this many times as long as the last one took."""


def room(scratch: int) -> int:
    disk = os.statvfs(scratch)
    return disk.f_bavail * disk.f_frsize


class DiskWatch:
    def __init__(self, cap: int, scratch: int, diff: Diff) -> None:
        self._cap = cap
        self._scratch = scratch
        self._diff = diff
        self._used = 0
        self._free = self._hosts_free_space()
        self._next_count = 0.0

    def room(self) -> int:
        return max(0, self._cap - self._used)

    def is_exceeded(self) -> bool:
        """Returns whether the files have grown past the cap. Raises ShortageError if the host is in danger."""
        free, allowed = self._hosts_free_space(), max(self._cap, self._used + _GRACE)
        if time.monotonic() < self._next_count and self._free - free < allowed - self._used:
            return False
        started = time.thread_time()
        try:
            self._free, self._used = free, self._diff.size() + _deleted_but_open()
        except OSError as error:
            raise ShortageError(f"its files could not be held to the disk limit: {error.strerror}.") from error
        self._next_count = time.monotonic() + _PAUSE_FACTOR * (time.thread_time() - started)
        if self._used > self._cap + _MOST_OVERSHOOT:
            raise ShortageError("its files went on growing past the disk limit, which `limits` can raise.")
        return self._used > allowed

    def _hosts_free_space(self) -> int:
        if (free := room(self._scratch)) < _HOSTS_RESERVE:
            raise ShortageError("the host's disk has under 512 MiB free. Make room, and repeat the command.")
        return free


def _deleted_but_open() -> int:
    sizes = {}
    for pid in proc.numbers(b"."):
        for number in proc.numbers(b"%d/fd" % pid):
            try:
                found = os.stat(b"/proc/%d/fd/%d" % (pid, number))
            except OSError:
                continue
            if not found.st_nlink:
                sizes[found.st_ino] = found.st_blocks * 512
    return sum(sizes.values())
