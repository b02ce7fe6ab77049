"""Writes fixtures and looks at files. Paths resolve inside the sandbox, so no link leads out of it."""

import _blake2
import errno
import os
import stat

from redcode.sandbox.inside.capture import Capture
from redcode.sandbox.inside.messages import FileData

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeVar

    T = TypeVar("T")

_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_CHUNK = 256 * 1024
_REST = 128 * 1024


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
        state.mode = with_access(path, 0, lambda: os.lstat(path, dir_fd=folder)).st_mode
        if stat.S_ISLNK(state.mode):
            state.content = with_access(path, 0, lambda: os.readlink(path, dir_fd=folder))
            state.size, state.digest = len(state.content), _blake2.blake2b(state.content, digest_size=16).hexdigest()
        if not stat.S_ISREG(state.mode):
            return state
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        descriptor = with_access(path, stat.S_IRUSR, lambda: os.open(path, flags, dir_fd=folder))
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


def names(path: bytes) -> list[bytes]:
    return with_access(path, stat.S_IRUSR, lambda: os.listdir(path))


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


def with_access(path: bytes, needed: int, work: "Callable[[], T]") -> "T":
    """Runs `work`. If modes deny access, it adds the permissions for that time, which we can as the files' owner."""
    try:
        return work()
    except PermissionError:
        pass
    parts = path.split(b"/")
    locked = []
    try:
        for depth in range(1, len(parts) + 1):
            step = b"/".join(parts[:depth]) or b"/"
            wanted = needed if depth == len(parts) else stat.S_IXUSR
            if wanted and (mode := os.stat(step).st_mode) & wanted != wanted:
                os.chmod(step, mode | wanted)
                locked.append((step, mode))
        return work()
    finally:
        for step, mode in reversed(locked):
            os.chmod(step, mode)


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
