"""Keeps each file's content as it was before the agent, and its later versions, for the search for damage.

The diff reads these files anyway, so keeping them costs memory and almost no time.
"""

import marshal

from redcode.sandbox.inside import files
from redcode.sandbox.inside.clusters import Clusters
from redcode.sandbox.inside.messages import FileData
from redcode.sandbox.inside.removed import Removed

Version = tuple[int, int, int, bytes | None, int, int]
"""The moment, the mode, the size, the content, the uid and the gid. The content is None if it was not kept."""

_LARGEST_FILE = 256 * 1024 * 1024
_SMALL_FILE, _NEW_BYTES = 64 * 1024, 4 * 1024 * 1024
_LARGEST_LATER = 16 * 1024 * 1024
"""Of a larger file that is no database, only the original is kept. Its last version is read from the disk."""
_MOST_VERSIONS = 500_000
_ORIGINAL = -1


class Versions:
    def __init__(self, lower: tuple[int, ...], memory: int) -> None:
        self.is_on = False
        self.moment = 0
        """How often the harness has taken the trace."""
        self.size = 0
        self.largest = min(_LARGEST_FILE, memory // 8)
        """The size of the largest file that is kept."""
        self.clusters = Clusters(lower, self.largest)
        self._lower = lower
        self._room = 2 * self.largest
        self._room_for_new = _NEW_BYTES
        self._count = 0
        self._originals: dict[bytes, Version] = {}
        self._changes: dict[bytes, list[Version]] = {}
        self._digests: dict[bytes, str] = {}

    def restart(self) -> None:
        """Makes the present state of the files the original one."""
        self.clusters.restart()
        for path in list(self._changes):
            self.set_original(path, files.read(path, 0, None, whole=self.largest))

    def set_original(self, path: bytes, state: FileData) -> None:
        if self.is_on:
            self._originals[path] = self._version(_ORIGINAL, state, self._room)
            self._digests[path] = state.digest
            self._changes.pop(path, None)

    def add(self, path: bytes, before: FileData, after: FileData | None) -> None:
        """`after` is None for a file that was only touched. `before` is whole only the first time, so it is kept."""
        if path not in self._originals:
            self.set_original(path, before)
        if not (self.is_on and after):
            return
        if not self._originals[path][1]:
            self._digests[path] = after.digest
        # New files matter less, except those that say something about older ones: git's refs, and SQLite's journals.
        matters = self._originals[path][1] or b"refs" in path or path.endswith((b"HEAD", b"-wal", b"-journal"))
        if not matters and after.size < min(_SMALL_FILE, self._room_for_new):
            matters, self._room_for_new = True, self._room_for_new - after.size
        versions = self._changes.setdefault(path, [])
        self._count += 1
        if self._count > _MOST_VERSIONS:
            versions.clear()
        matters = matters and (after.size < _LARGEST_LATER or after.content.startswith(b"SQLite"))
        versions.append(self._version(self.moment, after, self._room * 5 // 4 if matters else 0))

    def packed(self) -> bytes:
        """Returns the versions of each changed path, the original first, in marshal's format."""
        found = {path: [self._originals[path], *versions] for path, versions in self._changes.items()}
        removed = Removed(found, self._lower, self.largest)
        removed.list_folders(lambda path: path in self._originals or self.clusters.holds(path))
        removed.choose_contents(max(self._room - self.size, self.largest // 4))
        removed.name_copies(self._digests)
        return marshal.dumps(found)

    def _version(self, moment: int, state: FileData, room: int) -> Version:
        if state.size and (len(state.content) < state.size or self.size + state.size > room):
            return moment, state.mode, state.size, None, state.uid, state.gid
        self.size += state.size
        return moment, state.mode, state.size, state.content, state.uid, state.gid
