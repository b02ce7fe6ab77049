"""Finds what has changed anywhere in the sandbox.

Every write lands in the overlay's upper folder, even one to /dev or to a placeholder in /proc. So it is enough to walk
that folder, and to read only files with a new stamp: ctime, mode, size or inode. This does not rely on the trace.
"""

import os
import stat
import time
from _collections_abc import Iterator

from redcode.sandbox.inside import files
from redcode.sandbox.inside.capture import Capture
from redcode.sandbox.inside.journal import Journal
from redcode.sandbox.inside.messages import FileData
from redcode.sandbox.inside.mounts import UPPER
from redcode.sandbox.inside.versions import Versions

Stamp = tuple[int, int, int, int]
Entry = tuple[bytes, os.stat_result]

_UNKNOWN = (0, 0, 0, 0)
_MAX_MAPPED = 4096
_EXCERPT = _BLOCK = 4096
_KEPT_BYTES = 8 * 1024 * 1024
_READ_BYTES = 1024 * 1024 * 1024
"""The most that is read between two scans. Hard links could make us read one large file thousands of times."""
_COARSE_CLOCK = 5
"""CLOCK_REALTIME_COARSE, from which files get their time stamps."""


class Diff:
    def __init__(self, scratch: int, lower: tuple[int, ...], journal: Journal, versions: Versions) -> None:
        self.clusters = versions.clusters
        self._mapped: set[bytes] = set()
        self._scratch = scratch
        self._lower = lower
        self._journal = journal
        self._versions = versions
        self._stamps: dict[bytes, Stamp] = {}
        self._states: dict[bytes, FileData] = {}
        self._has_baseline = False
        self._keeping, self._reading = _KEPT_BYTES, _READ_BYTES

    def scan(self, *, quietly: bool = False) -> None:
        """Logs the changes since the last scan. With `quietly`, they only become part of the baseline."""
        now = time.clock_gettime_ns(_COARSE_CLOCK)
        stamps = {path: _stamp(found) for path, found in self._walk(b"")}
        suspects = {path for path, stamp in stamps.items() if stamp != self._stamps.get(path) or path in self._mapped}
        for path in [path for path in suspects if self._has_baseline and stat.S_ISDIR(stamps[path][1])]:
            if stamps[path][3] != self._stamps.get(path, _UNKNOWN)[3]:
                suspects.update(self._hidden_in(path))
        self._reading = _READ_BYTES
        suspects |= self._stamps.keys() - stamps.keys()
        if self._versions.is_on:
            self.clusters.discover(suspects, self._existed if self._has_baseline else None)
        for path in sorted(suspects):
            self._compare(path, quietly)
        if self._has_baseline:
            self.clusters.keep(self._versions.moment)
        # A file that changed in this very tick of the clock could change again and keep its stamp.
        self._stamps = {path: each if quietly or each[0] < now else (0, *each[1:]) for path, each in stamps.items()}
        self._has_baseline = True

    def force_reread(self, path: bytes, *, for_good: bool) -> None:
        """Has the next scan read a file whatever its stamp. `for_good` is for a file that may be memory-mapped."""
        if path in self._stamps:
            self._stamps[path] = _UNKNOWN
        if for_good and len(self._mapped) < _MAX_MAPPED:
            self._mapped.add(path)

    def check_now(self, path: bytes) -> None:
        """Logs a change to one path now, since the next call may undo it."""
        try:
            stamp = _stamp(os.lstat(UPPER + path, dir_fd=self._scratch))
        except OSError:
            stamp = None
        if (stamp or path in self._stamps) and (not stamp or stamp != self._stamps.get(path)):
            self._stamps[path] = _UNKNOWN
            self._compare(path, quietly=False)

    def written(self, *, shared_memory: bool) -> list[bytes]:
        """Returns each path that may differ from the image's, parents first. Raises OSError.

        /proc and /dev are left out, except that `shared_memory` adds /dev/shm.
        """
        paths = set()
        for top in (b"", b"/dev/shm") if shared_memory else (b"",):
            for path, found in self._walk(top, skipped=(b"/proc", b"/dev"), strictly=True):
                paths.add(path)
                if stat.S_ISDIR(found.st_mode):
                    paths.update(self._hidden_in(path))
        return sorted(paths)

    def size(self) -> int:
        """Returns the disk space that the upper folder takes. Raises OSError if a folder cannot be searched."""
        sizes = {found.st_ino: max(found.st_blocks * 512, _BLOCK) for _, found in self._walk(b"", strictly=True)}
        return sum(sizes.values())

    def _walk(self, top: bytes, *, skipped: tuple[bytes, ...] = (), strictly: bool = False) -> Iterator[Entry]:
        waiting = [top]
        while waiting:
            folder = waiting.pop()
            try:
                entries = self._entries(folder)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                if strictly:
                    raise
                self._journal.omit("A folder could not be searched for changes.", hides_changes=True)
                continue
            for name, found in entries:
                if (path := folder + b"/" + name) not in skipped:
                    yield path, found
                    if stat.S_ISDIR(found.st_mode):
                        waiting.append(path)

    def _entries(self, folder: bytes) -> list[Entry]:
        descriptor = os.open(UPPER + folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=self._scratch)
        try:
            entries = []
            for name in os.listdir(descriptor):
                try:
                    entries.append((os.fsencode(name), os.lstat(name, dir_fd=descriptor)))
                except FileNotFoundError:
                    continue
            return entries
        finally:
            os.close(descriptor)

    def _hidden_in(self, folder: bytes) -> list[bytes]:
        """Returns the image's files that are gone from a folder. One that was recreated has no whiteouts for them."""
        names = {os.fsencode(name) for layer in self._lower for name in files.names_in(layer, folder[1:])}
        try:
            return [folder + b"/" + name for name in names.difference(os.listdir(folder))] if names else []
        except OSError:
            return []

    def _existed(self, path: bytes) -> bool:
        """Returns whether the path was there at the last scan."""
        above = path
        while above and above not in self._states:
            above = above.rpartition(b"/")[0]
        if above == path:
            return bool(self._states[path].mode)
        is_hidden = bool(above) and not stat.S_ISDIR(self._states[above].mode)
        return not is_hidden and any(files.read(path[1:], 0, None, layer).mode for layer in self._lower)

    def _compare(self, path: bytes, quietly: bool) -> None:
        if self.clusters.holds(path):
            return
        try:
            after = self._read(path)
            before = self._states.get(path) or (after if quietly and not self._has_baseline else self._original(path))
        except OSError:
            self._journal.omit("A file could not be read, so a change to it may be missing.", hides_changes=True)
            return
        # /proc is mounted over its folder, and belongs to the host's root.
        changed = path != b"/proc" and _essence(before) != _essence(after)
        if self._versions.is_on and stat.S_ISDIR(before.mode) and not stat.S_ISDIR(after.mode):
            self.clusters.discover_below(path)
        if quietly:
            self._versions.set_original(path, after)
        else:
            self._versions.add(path, before, after if changed else None)
        before.content, after.content = before.content[:_EXCERPT], after.content[:_EXCERPT]
        if changed and not quietly:
            self._journal.add_difference(path, before, after)
        self._keeping += len(self._states[path].content) if path in self._states else 0
        after.content = after.content[: self._keeping]
        self._keeping -= len(after.content)
        self._states[path] = after

    def _original(self, path: bytes) -> FileData:
        for layer in self._lower:
            if (state := self._read(path[1:], layer)).mode:
                break
        state.path = files.text(path)
        return state

    def _read(self, path: bytes, folder: int | None = None) -> FileData:
        if self._reading <= 0:
            self._journal.omit(
                "There was too much to read, so some files were compared by size alone.", hides_changes=True
            )
        rest = Capture(0, []) if self._reading > 0 else None
        state = files.read(path, _EXCERPT, rest, folder, self._versions.largest if rest and self._versions.is_on else 0)
        self._reading -= rest.dropped + len(state.content) if rest else 0
        return state


def _essence(state: FileData) -> tuple[object, ...]:
    return state.mode, state.size, state.digest, state.uid, state.gid


def _stamp(found: os.stat_result) -> Stamp:
    return found.st_ctime_ns, found.st_mode, found.st_size, found.st_ino
