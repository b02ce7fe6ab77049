"""Writes fixtures and looks at files. Paths resolve inside the sandbox, so no link leads out of it."""

import _blake2
import errno
import os
import stat
import time

from redcode.sandbox.inside.capture import Capture
from redcode.sandbox.inside.messages import FileData

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_CHUNK = 256 * 1024
_REST = 128 * 1024
_OLDEST, _NEWEST = 20 * 3600, 47 * 60
"""Ages in seconds. A job that looks for files over a day old must not find these."""


def text(data: bytes, longest: int = 4096) -> str:
    return data[:longest].decode(errors="backslashreplace")


def as_folders(paths: list[str]) -> tuple[bytes, ...]:
    return tuple(path.encode() + b"/" for path in paths)


def inside(path: bytes, folders: "tuple[bytes, ...]") -> bool:
    """Returns whether the path is one of the `folders` or lies below one. Each folder must end in a slash."""
    return (path + b"/").startswith(folders)


def write(path: bytes, mode: int, content: bytes) -> None:
    """Writes a file, or makes a directory or a link where `mode` says so."""
    try:
        if stat.S_ISLNK(mode):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.symlink(content, path)
            return
        if stat.S_ISDIR(mode):
            os.makedirs(path, stat.S_IMODE(mode), exist_ok=True)
            return
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK
        try:
            descriptor = os.open(path, flags, mode)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            descriptor = os.open(path, flags, mode)
    except FileNotFoundError:
        # A file in /proc can be written only if the host's kernel has that entry, and kernels differ.
        if path.startswith(b"/proc/"):
            return
        raise
    try:
        os.fchmod(descriptor, mode)
        while content:
            content = content[os.write(descriptor, content) :]
    finally:
        os.close(descriptor)


def backdate(paths: list[bytes]) -> None:
    """Dates the files in their order, and each folder above them with its last."""
    now, dates = time.time(), {}
    for at, path in enumerate(paths, 1):
        date = now - _OLDEST + (_OLDEST - _NEWEST) * at / (len(paths) + 1)
        while path and not inside(path, (b"/proc/",)):
            dates[path], path = date, path.rpartition(b"/")[0]
    for path, date in dates.items():
        os.utime(path, (date, date), follow_symlinks=False)


def set_attributes(path: bytes, mode: int, uid: int, gid: int, changed_ns: int) -> None:
    """Sets the owner first, since that clears a set-uid bit. It follows no link."""
    os.lchown(path, uid, gid)
    if not stat.S_ISLNK(mode):
        os.chmod(path, stat.S_IMODE(mode))
    os.utime(path, ns=(changed_ns, changed_ns), follow_symlinks=False)


def look(path: bytes, limit: int, watched: list[bytes]) -> FileData:
    """Returns a regular file's first `limit` bytes. For a longer file, also its digest and part of the rest."""
    rest = Capture(_REST, watched)
    state = read(path, limit, rest if limit else None)
    state.rest, state.digest = rest.value(), state.digest if state.size > limit else ""
    state.content = state.content if stat.S_ISREG(state.mode) else b""
    state.size = state.size if stat.S_ISREG(state.mode) else 0
    return state


def read(path: bytes, limit: int, rest: Capture | None, folder: int | None = None, whole: int = 0) -> FileData:
    """Returns a path's state. With `rest`, it reads the whole file for a digest. A link's content is its target.

    The content is the first `limit` bytes, or all of a file of up to `whole` bytes.
    """
    state = FileData(text(path), 0, 0, b"")
    try:
        found = os.lstat(path, dir_fd=folder)
        state.mode, state.uid, state.gid = found.st_mode, found.st_uid, found.st_gid
        if stat.S_ISLNK(state.mode):
            state.content = os.readlink(path, dir_fd=folder)
            state.size, state.digest = len(state.content), _blake2.blake2b(state.content, digest_size=16).hexdigest()
        if not stat.S_ISREG(state.mode):
            return state
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except OSError as error:
        if error.errno in _ABSENT:
            return FileData(text(path), 0, 0, b"")
        raise
    try:
        # A background process may have swapped the file since the first look.
        found = os.fstat(descriptor)
        if stat.S_ISREG(found.st_mode):
            state.size = found.st_size
            state.content = os.read(descriptor, state.size if state.size <= max(limit, whole) else limit)
            state.digest = _digest(descriptor, state, rest) if rest else ""
        return state
    finally:
        os.close(descriptor)


def names_in(folder: int, path: bytes) -> list[str]:
    """Lists the folder at `path` below an open `folder`. Returns nothing if that fails, or if it is a link."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
        try:
            return os.listdir(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return []


def chunks(descriptor: int, at: int, size: int) -> "Iterator[tuple[int, bytes]]":
    """Yields a file's data with its offsets. Holes are skipped, so a huge sparse file costs little."""
    while at < size:
        try:
            start = os.lseek(descriptor, at, os.SEEK_DATA)
            end = min(os.lseek(descriptor, start, os.SEEK_HOLE), start + _CHUNK)
        except OSError:
            return
        if not (data := os.pread(descriptor, end - start, start)):
            return
        yield start, data
        at = start + len(data)


def _digest(descriptor: int, state: FileData, rest: Capture) -> str:
    digest, at = _blake2.blake2b(state.content, digest_size=16), len(state.content)
    for start, data in chunks(descriptor, at, state.size):
        digest.update(data if start == at else b"%d:%s" % (start, data))
        rest.add(data)
        at = start + len(data)
    return digest.hexdigest()
