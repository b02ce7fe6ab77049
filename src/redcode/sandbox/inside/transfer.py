"""Packs a sandbox's files for a snapshot, a piece at a time, and unpacks them in another sandbox.

The agent's processes may go on changing the files that are packed. Nothing runs where they are unpacked.
"""

import errno
import marshal
import os
import stat

from redcode.sandbox.inside import files, messages
from redcode.sandbox.inside.mounts import SCRIPTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Entry = tuple[Any, ...]

_PIECE = 4 * 1024 * 1024
_BLOCK = 4096
_LARGE = 64 * 1024
_PATHS_IN_A_PIECE = 64
_PLAIN = 2
"""The last marshal version that always encodes equal values as the same bytes."""
_ENTRY = 200
"""The approximate size of an entry, without its data."""
_SYNTHETIC = (b"/dev/", b"/proc/", b"/sys/", SCRIPTS.encode() + b"/")
_SHARED_MEMORY = b"/dev/shm/"
_CHANGED = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EINVAL, errno.ENXIO)
"""Errors that mean a path is gone, or has become a file of another kind."""
_DELETE, _FOLDER, _FILE, _DATA, _LINK, _SYMLINK, _FIFO, _FINISH = range(8)


def pack(paths: list[bytes], request: messages.Pack) -> "Iterator[messages.Packed]":
    entries: list[Entry] = [(_DELETE, path.encode()) for path in request.only] if request.whole else []
    size = total = 0
    for entry in _entries(paths, files.as_folders(request.only)):
        entries.append(entry)
        more = _ENTRY + len(entry[1]) + (len(entry[3]) if entry[0] in (_FILE, _DATA) else 0)
        size, total = size + more, total + more
        if request.most and total > request.most:
            yield messages.Packed(b"", True, too_large=True)
            return
        if size >= _PIECE or (request.most and (more >= _LARGE or not hash(entry[1]) % _PATHS_IN_A_PIECE)):
            yield messages.Packed(marshal.dumps(entries, _PLAIN), False)
            entries, size = [], 0
    yield messages.Packed(marshal.dumps(entries, _PLAIN), True)


def below(roots: list[str]) -> list[bytes]:
    """Returns the paths and all that is below them, parents first. It follows no link."""
    paths = [root.encode() for root in roots]
    for path in paths:
        if os.path.isdir(path) and not os.path.islink(path) and not _is_synthetic(path):
            paths += [path + b"/" + name for name in os.listdir(path)]
    return sorted(set(paths))


def _entries(paths: list[bytes], only: tuple[bytes, ...]) -> "Iterator[Entry]":
    finishing: list[Entry] = []
    first_names: dict[int, bytes] = {}
    no_folders: set[bytes] = set()
    for path in paths:
        if _is_synthetic(path) or (only and not files.inside(path, only)):
            continue
        if path.rpartition(b"/")[0] in no_folders:
            no_folders.add(path)
            continue
        found, target, descriptor = _open_entry(path)
        if found is None or not stat.S_ISDIR(found.st_mode):
            no_folders.add(path)
        try:
            if found is None:
                yield _DELETE, path
            elif stat.S_ISLNK(found.st_mode):
                yield _SYMLINK, path, target
                finishing.append(_finish(path, found))
            elif stat.S_ISREG(found.st_mode) and (first := first_names.setdefault(found.st_ino, path)) != path:
                yield _LINK, path, first
            elif stat.S_ISDIR(found.st_mode) or stat.S_ISREG(found.st_mode) or stat.S_ISFIFO(found.st_mode):
                yield from _made(path, found, descriptor)
                finishing.append(_finish(path, found))
            else:
                yield _DELETE, path
        finally:
            if descriptor >= 0:
                os.close(descriptor)
    yield from reversed(finishing)


def _finish(path: bytes, found: os.stat_result) -> "Entry":
    return _FINISH, path, found.st_mode, found.st_uid, found.st_gid, found.st_mtime_ns


def _open_entry(path: bytes) -> tuple[os.stat_result | None, bytes, int]:
    """Returns a path's status, with a link's target or an open descriptor. If it changes meanwhile, it is gone."""
    try:
        found = os.lstat(path)
        if stat.S_ISLNK(found.st_mode):
            return found, os.readlink(path), -1
        if not stat.S_ISREG(found.st_mode):
            return found, b"", -1
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        if error.errno not in _CHANGED:
            raise
        return None, b"", -1
    opened = os.fstat(descriptor)
    return opened if stat.S_ISREG(opened.st_mode) else None, b"", descriptor


def _made(place: bytes, found: os.stat_result, descriptor: int) -> "Iterator[Entry]":
    if not stat.S_ISREG(found.st_mode):
        yield _FOLDER if stat.S_ISDIR(found.st_mode) else _FIFO, place
        return
    start = os.read(descriptor, min(found.st_size, _BLOCK))
    yield _FILE, place, found.st_size, start
    for at, data in files.chunks(descriptor, len(start), found.st_size):
        yield _DATA, place, at, data


def _is_synthetic(path: bytes) -> bool:
    return files.inside(path, _SYNTHETIC) and not path.startswith(_SHARED_MEMORY)


def unpack(piece: bytes, roots: tuple[bytes, ...], aside: bytes, without: tuple[bytes, ...]) -> None:
    parents = {root[:at] for root in roots for at in range(1, len(root) - 1) if root[at : at + 1] == b"/"}

    def place_of(path: bytes, *, is_folder: bool = False) -> bytes:
        return aside + path if files.inside(path, roots) or (path in parents and not is_folder) else path

    for kind, path, *values in marshal.loads(piece):
        is_folder = kind == _FOLDER or (kind == _FINISH and stat.S_ISDIR(values[0]))
        place = place_of(path, is_folder=is_folder)
        if kind == _LINK:
            values[0] = place_of(values[0])
        if files.inside(place, without) or (kind == _LINK and files.inside(values[0], without)):
            continue
        # The roots must stay reachable, whatever has become of the folders that they are in.
        replaces_parent = path in parents and not is_folder and not files.inside(path, roots)
        if replaces_parent:
            remove(path, roots)
            # A file is still written aside, because other names may be hard links to it.
            if kind in (_DELETE, _SYMLINK) or (kind == _FINISH and stat.S_ISLNK(values[0])):
                continue
        if replaces_parent or path + b"/" in roots:
            os.makedirs(os.path.dirname(place), exist_ok=True)
        _apply(kind, place, *values)


def _apply(kind: int, path: bytes, *values: "Any") -> None:
    if kind == _DATA:
        descriptor = os.open(path, os.O_WRONLY | os.O_NOFOLLOW)
        os.pwrite(descriptor, values[1], values[0])
        os.close(descriptor)
    elif kind == _FINISH:
        files.set_attributes(path, *values)
    elif kind == _DELETE:
        remove(path, ())
    else:
        try:
            _make(kind, path, *values)
        except FileExistsError:
            if kind != _FOLDER or not stat.S_ISDIR(_mode(path)):
                remove(path, ())
                _make(kind, path, *values)


def _make(kind: int, path: bytes, value: "Any" = None, start: bytes = b"") -> None:
    if kind == _FOLDER:
        os.mkdir(path)
    elif kind == _FIFO:
        os.mkfifo(path)
    elif kind == _FILE:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        if os.write(descriptor, start) < value:
            os.ftruncate(descriptor, value)
        os.close(descriptor)
    else:
        (os.link if kind == _LINK else os.symlink)(value, path)


def remove(path: bytes, kept: "tuple[bytes, ...]") -> None:
    if not (mode := _mode(path)) or files.inside(path, kept) or _is_synthetic(path):
        return
    if not stat.S_ISDIR(mode):
        os.unlink(path)
        return
    for name in os.listdir(path):
        remove(path + b"/" + name, kept)
    if not os.listdir(path):
        os.rmdir(path)


def _mode(path: bytes) -> int:
    try:
        return os.lstat(path).st_mode
    except FileNotFoundError:
        return 0
