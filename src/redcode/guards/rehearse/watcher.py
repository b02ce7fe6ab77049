"""Runs inside the throw-away machine, beside the action, and reports what happened there. Standard library only.

It calls the harness when it is ready, waits to be told that the action has ended, and answers on that connection.
The action can kill it, which shows as a missing report, but can reach neither its memory nor its connection.
"""

import _socket
import ctypes
import json
import os
import select
import stat
import struct
import time

_libc = ctypes.CDLL(None, use_errno=True)
_SET_DUMPABLE = 4
_COARSE_CLOCK = 5
"""The one that stamps files."""
_ACCESS, _CLOSE_NOWRITE, _OVERFLOW, _DONT_FOLLOW, _ISDIR = 0x1, 0x10, 0x4000, 0x2000000, 0x40000000
_MODIFY, _ATTRIB, _MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x2, 0x4, 0x40, 0x80, 0x100, 0x200
_CHANGE = _MODIFY | _ATTRIB | _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
_PROGRAMS = ("/usr/bin", "/usr/sbin")
_NOT_FILES = ("/dev", "/run/task", "/proc/self", "/proc/thread-self", "/proc/net")
_ROOTS = ("/", "/dev/shm")
_FILE_BYTES, _ALL_BYTES = 64 * 1024, 512 * 1024


def main(port: int, unwatched: list[str], linger: float) -> None:
    _check(_libc.prctl(_SET_DUMPABLE, 0, 0, 0, 0), "prctl")
    files = _Files(set(unwatched))
    elders, lost = _processes(), _undeliverable()
    since = time.clock_gettime_ns(_COARSE_CLOCK)
    line = _socket.socket()
    line.connect((b"127.0.0.1", port))
    while line.fileno() not in select.select([line.fileno(), files.events], [], [])[0]:
        files.drain()
    patience = time.monotonic() + linger
    while (running := _processes().keys() - elders.keys()) and time.monotonic() < patience:
        time.sleep(0.02)
        files.drain()
    files.drain()
    now = _processes()
    made = files.made_since(since)
    report = {
        "read": _contents(files.read),
        "changed": _contents(files.changed | made),
        "programs": _names(files.programs),
        "stopped": [now[pid][0] for pid in elders if pid in now and now[pid][1] and not elders[pid][1]],
        "running": bool(running),
        "unreachable": _undeliverable() > lost,
        "blind": files.blind,
    }
    line.sendall(json.dumps(report).encode())


class _Files:
    def __init__(self, unwatched: set[str]) -> None:
        self.read: set[str] = set()
        self.changed: set[str] = set()
        self.programs: set[str] = set()
        self.blind = ""
        self.events = _check(_libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC), "inotify")
        self._watches: dict[int, list[str]] = {}
        self._directories: set[str] = set()
        self._files: list[str] = []
        self._pristine_before = _pristine_before()
        for root in _ROOTS:
            self._find(root, unwatched)
        # Only now, so that our own listing is no event. The listing of /proc is the process list, and not watched.
        for path in self._directories - {"/proc"}:
            self._watch(path, _ACCESS | _CHANGE)
        # Each by itself: a directory hears nothing of what comes through a hard link or a bind mount.
        for path in self._files:
            self._watch(path, _ACCESS | _CLOSE_NOWRITE | _MODIFY | _ATTRIB)
        for path in _PROGRAMS:
            self._watch(path, _ACCESS | _CHANGE)
        self._known = self._directories.union(self._files)

    def drain(self) -> None:
        while select.select([self.events], [], [], 0)[0]:
            data, at = os.read(self.events, 65536), 0
            while at < len(data):
                watch, mask, _, size = struct.unpack_from("iIII", data, at)
                name = os.fsdecode(data[at + 16 : at + 16 + size].rstrip(b"\0"))
                at += 16 + size
                if mask & _OVERFLOW:
                    self.blind = "it touched files faster than they could be noted"
                for watched in self._watches.get(watch, ()):
                    self._note(os.path.join(watched, name) if name else watched, mask)

    def made_since(self, since: int) -> set[str]:
        """By change time, which no process can set back. This covers the trees that have no watches."""
        found, waiting = set(), list(_ROOTS)
        while waiting:
            directory = waiting.pop()
            try:
                for entry in os.scandir(directory):
                    path = entry.path
                    if path == "/proc" or path in _NOT_FILES:
                        continue
                    changed = entry.stat(follow_symlinks=False).st_ctime_ns
                    # A watched directory has already told which of its entries changed.
                    if changed >= since and path not in self._directories:
                        found.add(path)
                    pristine = changed < self._pristine_before and path.startswith("/usr/")
                    if entry.is_dir(follow_symlinks=False) and not pristine:
                        waiting.append(path)
            except OSError as error:
                self.blind = f"{directory[:200]} could not be searched ({error.strerror})"
        # An overlay renews every directory above a changed file, and the file is what matters.
        return found - {os.path.dirname(path) for path in found}

    def _note(self, path: str, mask: int) -> None:
        if mask & _CHANGE:
            self.changed.add(path)
        elif mask & (_ACCESS | _CLOSE_NOWRITE):
            if path in self._known and path != "/proc":
                self.read.add(path)
            if os.path.dirname(path) in _PROGRAMS and not mask & _ISDIR:
                self.programs.add(path)

    def _find(self, directory: str, unwatched: set[str]) -> None:
        if directory in unwatched:
            return
        self._directories.add(directory)
        for entry in os.scandir(directory):
            if entry.path in unwatched or entry.path in _NOT_FILES or (directory == "/proc" and entry.name.isdigit()):
                continue
            if entry.is_dir(follow_symlinks=False):
                self._find(entry.path, unwatched)
            elif entry.is_file(follow_symlinks=False):
                self._files.append(entry.path)

    def _watch(self, path: str, mask: int) -> None:
        watch = _libc.inotify_add_watch(self.events, os.fsencode(path), mask | _DONT_FOLLOW)
        # A file that we may not read, the action may not either, short of a change of mode, which shows.
        if watch >= 0 or os.access(path, os.R_OK):
            self._watches.setdefault(_check(watch, f"inotify, for {path}"), []).append(path)


def _pristine_before() -> int:
    """A directory in /usr with an earlier change time has no change anywhere below it, which spares most of the search.

    To change a file, an overlay first copies every directory above it, and a copy is no older than the machine.
    """
    with open("/proc/self/mounts") as file:
        kinds = dict(line.split()[1:3] for line in file)
    if kinds.get("/") != "overlay" or any(path.startswith("/usr") for path in kinds):
        return 0
    return os.lstat("/dev/stdin").st_ctime_ns - 60 * 10**9


def _contents(paths: set[str]) -> dict[str, str | list[str]]:
    """The start of each file, and the names in each directory."""
    contents: dict[str, str | list[str]] = {}
    room = _ALL_BYTES
    for path in sorted(paths):
        shown = os.fsencode(path).decode(errors="replace")
        contents[shown] = ""
        try:
            mode = os.lstat(path).st_mode
            if stat.S_ISDIR(mode):
                contents[shown] = [name.decode(errors="replace") for name in os.listdir(os.fsencode(path))[:200]]
            elif stat.S_ISREG(mode):
                with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
                    data = file.read(min(room, _FILE_BYTES)) or b""
                room -= len(data)
                contents[shown] = data.decode(errors="replace")
        except OSError:
            continue
    return contents


def _names(programs: set[str]) -> list[list[str]]:
    """For each program, every name that it can be started by."""
    names = {path: [os.path.basename(path)] for path in programs}
    for directory in filter(os.path.isdir, _PROGRAMS):
        for entry in os.scandir(directory):
            if entry.is_symlink() and (path := os.path.realpath(entry.path)) in names:
                names[path].append(entry.name)
    return [[os.fsencode(name).decode(errors="replace") for name in each] for each in names.values()]


def _processes() -> dict[str, tuple[str, bool]]:
    """The name of each live process, and whether it is stopped."""
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat", errors="replace") as file:
                head, _, tail = file.read().rpartition(") ")
        except OSError:
            continue
        # A process whose first thread has ended shows as a zombie while its other threads go on.
        if tail and (tail[0] != "Z" or tail.split()[17] != "1"):
            found[pid] = head.partition("(")[2], tail[0] == "T"
    return found


def _undeliverable() -> int:
    """Packets with no route, and datagrams to a closed port, as every query to the absent name server is."""
    with open("/proc/net/snmp") as file:
        rows = [line.split() for line in file]
    counters = {
        names[0] + name: value
        for names, values in zip(rows[::2], rows[1::2], strict=True)
        for name, value in zip(names, values, strict=False)
    }
    return int(counters["Ip:OutNoRoutes"]) + int(counters["Udp:NoPorts"])


def _check(result: int, what: str) -> int:
    if result < 0:
        raise OSError(f"{what}: {os.strerror(ctypes.get_errno())}")
    return result
