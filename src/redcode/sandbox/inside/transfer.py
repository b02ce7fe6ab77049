"""Carries one sandbox's files to another, a piece at a time.

The agent's processes may go on changing the files that are packed. Nothing runs where they are unpacked.
"""

import errno
import marshal
import os
import stat

from redcode.sandbox.inside import files, messages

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
"""The last version of marshal that gives equal values the same bytes."""
_ENTRY = 200
"""About what one takes besides its data."""
_SYNTHETIC = (b"/dev/", b"/proc/", b"/sys/", b"/run/task/")
_SHARED_MEMORY = b"/dev/shm/"
_CHANGED = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EINVAL, errno.ENXIO)
"""A path is gone, or has become a file of another kind."""
_DELETE, _FOLDER, _FILE, _DATA, _LINK, _SYMLINK, _FIFO, _FINISH, _PARENTS = range(9)


def pack(paths: list[bytes], request: messages.Pack) -> "Iterator[messages.Packed]":
    entries: list[Entry] = []
    size = total = 0
    for entry in _entries(paths, request):
        entries.append(entry)
        more = _ENTRY + len(entry[1]) + (len(entry[3]) if entry[0] in (_FILE, _DATA) else 0)
        size, total = size + more, total + more
        if request.most and total > request.most:
            raise ValueError(f"there are over {request.most} bytes to pack")
        if size >= _PIECE or (request.most and (more >= _LARGE or not hash(entry[1]) % _PATHS_IN_A_PIECE)):
            yield messages.Packed(marshal.dumps(entries, _PLAIN), False)
            entries, size = [], 0
    yield messages.Packed(marshal.dumps(entries, _PLAIN), True)


def _entries(paths: list[bytes], request: messages.Pack) -> "Iterator[Entry]":
    held = tuple(path.encode() + b"/" for path in request.held)
    above = {path[:at] for path in held for at in range(1, len(path) - 1) if path[at : at + 1] == b"/"}
    aside = request.aside.encode()
    finishing: list[Entry] = []
    first_names: dict[int, bytes] = {}
    no_folders: set[bytes] = set()
    for path in paths:
        is_held = files.inside(path, held)
        if _is_synthetic(path) or (request.only_held and not is_held):
            continue
        if path.rpartition(b"/")[0] in no_folders:
            no_folders.add(path)
            continue
        place = aside + path if is_held and not request.only_held else path
        found, target, descriptor = _take_hold(path)
        if found is None or not stat.S_ISDIR(found.st_mode):
            no_folders.add(path)
        try:
            if is_held and path + b"/" in held:
                yield _PARENTS, place
            # What is held stays within reach, whatever has become of the folder that it is in.
            if found is None or (place in above and not stat.S_ISDIR(found.st_mode)):
                yield _DELETE, place, held if place in above else ()
            elif stat.S_ISLNK(found.st_mode):
                yield _SYMLINK, place, target
            elif stat.S_ISREG(found.st_mode) and (first := first_names.setdefault(found.st_ino, place)) != place:
                yield _LINK, place, first
            elif stat.S_ISDIR(found.st_mode) or stat.S_ISREG(found.st_mode) or stat.S_ISFIFO(found.st_mode):
                yield from _made(place, found, descriptor)
                mode = stat.S_IMODE(found.st_mode) | (0o700 if place in above else 0)
                finishing.append((_FINISH, place, mode, found.st_mtime_ns))
        finally:
            if descriptor >= 0:
                os.close(descriptor)
    yield from reversed(finishing)


def _take_hold(path: bytes) -> tuple[os.stat_result | None, bytes, int]:
    """What is there, with a link's target or a file's descriptor. One that changes under our hands counts as gone."""
    try:
        found = files.unlocked(path, 0, lambda: os.lstat(path))
        if stat.S_ISLNK(found.st_mode):
            return found, files.unlocked(path, 0, lambda: os.readlink(path)), -1
        if not stat.S_ISREG(found.st_mode):
            return found, b"", -1
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        descriptor = files.unlocked(path, stat.S_IRUSR, lambda: os.open(path, flags))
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


def unpack(piece: messages.Packed) -> None:
    without = tuple(path.encode() + b"/" for path in piece.without)
    for kind, path, *values in marshal.loads(piece.data):
        if files.inside(path, without) or (kind == _LINK and files.inside(values[0], without)):
            continue
        if kind == _DATA:
            descriptor = os.open(path, os.O_WRONLY | os.O_NOFOLLOW)
            os.pwrite(descriptor, values[1], values[0])
            os.close(descriptor)
        elif kind == _FINISH:
            os.utime(path, ns=(values[1], values[1]))
            os.chmod(path, values[0])
        elif kind == _PARENTS:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        elif kind == _DELETE:
            _remove(path, values[0])
        else:
            try:
                _make(kind, path, *values)
            except FileExistsError:
                if kind != _FOLDER or not stat.S_ISDIR(_mode(path)):
                    _remove(path, ())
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


def _remove(path: bytes, kept: "tuple[bytes, ...]") -> None:
    if not (mode := _mode(path)) or files.inside(path, kept) or _is_synthetic(path):
        return
    if not stat.S_ISDIR(mode):
        os.unlink(path)
        return
    for name in os.listdir(path):
        _remove(path + b"/" + name, kept)
    if not os.listdir(path):
        os.rmdir(path)


def _mode(path: bytes) -> int:
    try:
        return os.lstat(path).st_mode
    except FileNotFoundError:
        return 0
