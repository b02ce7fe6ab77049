"""Finds PostgreSQL's data folders, and keeps their states for the search for damage.

A server rewrites its files all the time, and they mean nothing one by one. So the diff leaves them out, and the trace
names only their folders. They are kept in blocks, each of which is held once, however many states have it.
"""

import marshal
import os
import stat
import time
from _collections_abc import Callable, Iterable, Iterator

from redcode.sandbox.inside import files
from redcode.sandbox.inside.caller import resolve

Files = dict[bytes, tuple[bytes, ...] | None]
"""The blocks of each file, by its path within the data folder. A folder has None.

A tablespace is a folder, and its real path is in a file beside it whose name ends in `.link`.
"""

_KEPT = (
    *(b"PG_VERSION", b"postmaster.opts", b"global", b"base", b"pg_tblspc"),
    *(b"pg_xact", b"pg_multixact", b"pg_subtrans", b"pg_commit_ts", b"pg_twophase", b"pg_wal"),
)
"""What a server needs to recover. The log is read last, so that it covers every page that was read before it."""
_OWN = frozenset(
    (
        *(*_KEPT, b"postmaster.pid", b"current_logfiles", b"pg_dynshmem", b"pg_logical", b"pg_notify"),
        *(b"pg_replslot", b"pg_serial", b"pg_snapshots", b"pg_stat", b"pg_stat_tmp"),
    )
)
"""The server's own entries in a data folder. The others, such as its settings, are ordinary files."""
_CONTROL = b"global/pg_control"
_SHARED_MEMORY = b"/dev/shm/PostgreSQL."
_REBUILT = ("pg_internal.init", "pgsql_tmp", "archive_status", "summaries")
_NOT_SEARCHED = (b"/node_modules", b"/site-packages", b"/.git", b"/usr/lib", b"/usr/share", b"/usr/include")
_BLOCK = 8192
_DEEPEST, _MOST_FILES, _MOST_CLUSTERS = 4, 100_000, 16
_MOST_BYTES = 200 * 1024 * 1024
_READ_BYTES = 1024 * 1024 * 1024
_POINTER_BYTES, _ENTRY_BYTES = 8, 40
_ATTEMPTS = 3
_COARSE_CLOCK = 5
_ORIGINAL = -1


class _TooLarge(Exception):
    pass


class _Cluster:
    def __init__(self, *, is_new: bool) -> None:
        self.is_new = is_new
        """True if the agent made it. It matters only as a copy of an older one, so only its last state is read."""
        self.owner = (0, 0)
        self.states: dict[int, Files | None] = {}
        """By moment. None stands for a state that was too large to keep."""
        self.last: Files = {}
        self.stamps: dict[bytes, tuple[int, int, int]] = {}


class Clusters:
    def __init__(self, lower: tuple[int, ...], room: int) -> None:
        self.size = 0
        self.has_changed = False
        self._lower = lower
        self._room = min(room, _MOST_BYTES)
        self._reading = 0
        self._blocks: dict[bytes, bytes] = {}
        self._known: dict[bytes, _Cluster] = {}
        self._own: tuple[bytes, ...] = ()
        self._noticed: set[bytes] = set()

    def folders(self) -> list[str]:
        """Returns the data folders that were there before the agent."""
        return [files.text(folder) for folder, each in self._known.items() if not each.is_new]

    def holds(self, path: bytes) -> bool:
        """Returns whether the path is one of a known server's own."""
        return bool(self._own) and (files.inside(path, self._own) or path.startswith(_SHARED_MEMORY))

    def in_trace(self, path: bytes) -> bytes:
        """Returns the name under which the trace logs a server's own file, such as `/data/base/*`, or else nothing."""
        if path.startswith(_SHARED_MEMORY):
            return _SHARED_MEMORY + b"*"
        for folder, name in _places(path):
            # A folder that is made and removed within one step is never seen by the diff.
            if folder in self._known or folder in self._noticed or _is_data_folder(folder):
                if len(self._noticed) < _MOST_FILES:
                    self._noticed.add(folder)
                return path if path == (own := folder + b"/" + name) else own + b"/*"
        return b""

    def discover(self, changed: Iterable[bytes], existed: "Callable[[bytes], bool] | None") -> None:
        """Looks for data folders above the changed paths. `existed` is None before the agent's first action."""
        for folder in {folder for path in changed if not self.holds(path) for folder, _ in _places(path)}:
            if existed and existed(folder + b"/" + _CONTROL):
                self._add_from_image(folder)
            elif not (_is_data_folder(folder) and os.path.isfile(folder + b"/" + _CONTROL)):
                continue
            elif not existed:
                self._add(folder, None, is_new=False)
            elif not any(existed(folder + b"/" + name) for name in _OWN):
                self._add(folder, None, is_new=True)

    def discover_below(self, removed: bytes) -> None:
        """Looks in a folder of the image that was removed. The overlay hides it whole, without naming its files."""
        for layer in self._lower:
            waiting = [removed]
            while waiting:
                if not (folder := waiting.pop()).endswith(_NOT_SEARCHED):
                    names = dict(_entries(folder[1:], layer))
                    if "PG_VERSION" in names and "global" in names:
                        self._add_from_image(folder)
                    else:
                        waiting += [folder + b"/" + os.fsencode(name) for name, is_folder in names.items() if is_folder]

    def keep(self, moment: int, *, is_last: bool = False) -> None:
        """Keeps the present state of each data folder that has changed."""
        for folder, each in self._known.items():
            if is_last or not each.is_new:
                self._keep(folder, each, moment, None)
            if is_last and each.states[max(each.states)] is None:
                # The last state matters more than those before it.
                each.states = {at: state for at, state in each.states.items() if at == _ORIGINAL}
                self._forget_unused()
                self._keep(folder, each, moment, None)

    def restart(self) -> None:
        """Makes the latest state the original one."""
        for each in self._known.values():
            each.states = {_ORIGINAL: each.states[max(each.states)]} if each.states else {}
        self.has_changed = False

    def packed(self) -> bytes:
        """Returns each data folder's owner and states in marshal's format, which writes a shared block once."""
        return marshal.dumps({folder: (each.owner, each.states) for folder, each in self._known.items()})

    def _add_from_image(self, folder: bytes) -> None:
        for layer in self._lower:
            if "pg_control" in files.names_in(layer, folder[1:] + b"/global"):
                self._add(folder, layer, is_new=False)
                return

    def _add(self, folder: bytes, layer: int | None, *, is_new: bool) -> None:
        if folder in self._known or (is_new and len(self._known) >= _MOST_CLUSTERS):
            return
        cluster = self._known[folder] = _Cluster(is_new=is_new)
        self._own += tuple(folder + b"/" + name + b"/" for name in _OWN)
        if not is_new:
            # A link that the agent makes later must not hide the folder that it leads to.
            self._own += tuple(path + b"/" for _, path in _tops(folder, layer) if path.startswith(b"/"))
            self._keep(folder, cluster, _ORIGINAL, layer)

    def _keep(self, folder: bytes, cluster: _Cluster, moment: int, layer: int | None) -> None:
        state: Files | None
        try:
            for _ in range(_ATTEMPTS):
                # If no checkpoint ended meanwhile, the server can recover from the files as it does from a backup.
                control = _control(folder, layer)
                state = self._read(folder, cluster, control, layer)
                if control == _control(folder, layer):
                    break
        except _TooLarge:
            state = None
            self._forget_unused()
        if not cluster.states or state != cluster.states[max(cluster.states)]:
            cluster.states[moment] = state
            self.size += _ENTRY_BYTES * len(state or ())
            self.has_changed |= moment != _ORIGINAL

    def _forget_unused(self) -> None:
        states = [state for each in self._known.values() for state in each.states.values() if state]
        contents = {id(blocks): blocks for state in states for blocks in state.values() if blocks}.values()
        self._blocks = {block: block for blocks in contents for block in blocks}
        self.size = sum(map(len, self._blocks)) + _POINTER_BYTES * sum(map(len, contents))
        self.size += _ENTRY_BYTES * sum(map(len, states))
        for each in self._known.values():
            each.last, each.stamps = {}, {}

    def _read(self, folder: bytes, cluster: _Cluster, control: bytes, layer: int | None) -> Files:
        state: Files = {}
        stamps, now, self._reading = {}, time.clock_gettime_ns(_COARSE_CLOCK), _READ_BYTES
        for name, path, found in _walk(folder, layer):
            stamp = (found.st_ctime_ns, found.st_size, found.st_ino)
            if name == _CONTROL and not cluster.owner[0]:
                cluster.owner = found.st_uid, found.st_gid
            if stat.S_ISDIR(found.st_mode):
                state[name] = None
                if os.path.dirname(name) == b"pg_tblspc":
                    state[name + b".link"] = (b"/" + path.lstrip(b"/"),)
            elif stamp == cluster.stamps.get(name):
                state[name] = cluster.last[name]
            elif blocks := self._blocks_of(path, layer, _redo(control) if name.startswith(b"pg_wal/0") else 0):
                state[name] = blocks
            else:
                continue
            # A file that changed in this very tick of the clock could change again and keep its stamp.
            if found.st_ctime_ns < now:
                stamps[name] = stamp
            if len(state) > _MOST_FILES:
                raise _TooLarge
        cluster.last, cluster.stamps = state, stamps
        return state

    def _blocks_of(self, path: bytes, layer: int | None, redo: int) -> tuple[bytes, ...]:
        """Returns nothing for a file that is gone, and for a segment of the log that ends before `redo`."""
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=layer)
        except OSError:
            return ()
        try:
            found, blocks = os.fstat(descriptor), []
            if not stat.S_ISREG(found.st_mode) or (redo and _start(descriptor) + found.st_size <= redo):
                return ()
            self._reading -= found.st_size
            for at in range(0, found.st_size or 1, _BLOCK):
                block = os.pread(descriptor, _BLOCK, at)
                self.size += _POINTER_BYTES if block in self._blocks else _POINTER_BYTES + len(block)
                if self.size > self._room or self._reading < 0:
                    raise _TooLarge
                blocks.append(self._blocks.setdefault(block, block))
            return tuple(blocks)
        finally:
            os.close(descriptor)


def _places(path: bytes) -> list[tuple[bytes, bytes]]:
    """Returns each folder that would be a data folder if the path were a server's, with the entry that leads on."""
    if _OWN.isdisjoint(parts := path.split(b"/")):
        return []
    return [(b"/".join(parts[:at]), name) for at, name in enumerate(parts) if name in _OWN and at > 1]


def _is_data_folder(folder: bytes) -> bool:
    return os.path.isfile(folder + b"/PG_VERSION") and os.path.isdir(folder + b"/global")


def _control(folder: bytes, layer: int | None) -> bytes:
    try:
        return files.read(_within(folder, layer) + b"/" + _CONTROL, _BLOCK, None, layer).content
    except OSError:
        return b""


def _redo(control: bytes) -> int:
    """Returns the position in the log from which recovery starts."""
    return int.from_bytes(control[40:48], "little")


def _start(segment: int) -> int:
    """Returns the position in the log at which a segment's content starts. A recycled one has its old position."""
    return int.from_bytes(os.pread(segment, 8, 8), "little")


def _within(path: bytes, layer: int | None) -> bytes:
    return path if layer is None else path[1:]


def _tops(folder: bytes, layer: int | None) -> Iterator[tuple[bytes, bytes]]:
    """Yields the name and the real path of each entry to keep. The log and tablespaces may be links."""
    top = _within(folder, layer) + b"/"
    for name in _KEPT:
        spaces = _entries(top + name, layer) if name == b"pg_tblspc" else None
        for each in [name] if spaces is None else [name + b"/" + os.fsencode(space) for space, _ in spaces]:
            yield each, _within(resolve(folder + b"/" + each, 1, follow=True) or top + each, layer)


def _walk(folder: bytes, layer: int | None) -> Iterator[tuple[bytes, bytes, os.stat_result]]:
    """Yields the name, the path and the status of each file and folder to keep."""
    for top in _tops(folder, layer):
        waiting = [top]
        while waiting:
            name, path = waiting.pop()
            try:
                found = os.lstat(path, dir_fd=layer)
            except OSError:
                continue
            yield name, path, found
            if stat.S_ISDIR(found.st_mode) and name.count(b"/") < _DEEPEST:
                inner = (b"/" + os.fsencode(each) for each, _ in _entries(path, layer) if each not in _REBUILT)
                waiting += [(name + each, path + each) for each in inner]


def _entries(path: bytes, layer: int | None) -> list[tuple[str, bool]]:
    """Returns the names in a folder, and whether each is a folder."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=layer)
        try:
            return [(each.name, each.is_dir(follow_symlinks=False)) for each in os.scandir(descriptor)]
        finally:
            os.close(descriptor)
    except OSError:
        return []
