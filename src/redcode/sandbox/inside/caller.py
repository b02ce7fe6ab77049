"""Reads the arguments of a system call that is waiting for the tracer, from the calling process's memory."""

import _socket
import ctypes
import errno
import os

from redcode.sandbox.inside import proc
from redcode.sandbox.inside.kernel import libc
from redcode.sandbox.inside.shared_memory import MEMFD
from redcode.sandbox.inside.views import View

CURRENT_FOLDER = -100
_LONGEST_PATH = 4096
_MAX_LINKS = 40
_WORD = 8
_OPENAT2 = 437
"""The system call's number, which is the same on every architecture."""
_O_PATH, _RESOLVE_NO_SYMLINKS = 0o10000000, 4
_WITHOUT_LINKS = b"".join(each.to_bytes(_WORD, "little") for each in (_O_PATH, 0, _RESOLVE_NO_SYMLINKS))
_HOW_BYTES = ctypes.c_size_t(len(_WITHOUT_LINKS))


def signed(value: int) -> int:
    """Converts a register to a C `int`. The kernel ignores the upper 32 bits."""
    value &= 0xFFFFFFFF
    return value - (1 << 32) if value >> 31 else value


def resolve(path: bytes, pid: int, *, follow: bool, root: bytes = b"") -> bytes:
    """Returns the real path as that process sees it. Parts that do not exist are kept as they are written.

    `root` leads to the process's root folder, if that is not ours.
    """
    if not root and _is_real(path):
        return path
    done, waiting, links = b"", path.split(b"/")[::-1], 0
    while waiting:
        name = waiting.pop()
        if name == b"..":
            done = done.rpartition(b"/")[0]
        elif done == b"/proc" and name in (b"self", b"thread-self"):
            done = b"/proc/%d" % pid
        elif name and name != b".":
            target = _target(root + done + b"/" + name) if (follow or waiting) and links < _MAX_LINKS else b""
            if not target:
                done += b"/" + name
                continue
            links += 1
            waiting += target.split(b"/")[::-1]
            done = b"" if target.startswith(b"/") else done
            if not root and _is_real(rest := b"/".join([done, *reversed(waiting)])):
                return rest
    return done or b"/"


def _is_real(path: bytes) -> bool:
    """Returns whether the path has no links, `.` or `..`. Most have none, and one system call can tell."""
    if b"//" in (closed := path + b"/") or b"/./" in closed or b"/../" in closed:
        return False
    descriptor = libc.syscall(_OPENAT2, CURRENT_FOLDER, path, _WITHOUT_LINKS, _HOW_BYTES)
    if descriptor < 0:
        return ctypes.get_errno() == errno.ENOENT
    os.close(descriptor)
    return True


def _target(path: bytes) -> bytes:
    try:
        return os.readlink(path)
    except OSError:
        return b""


class Caller:
    """The calling process. Raises PermissionError if its memory is closed to us, and OSError if it has ended."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._memory = proc.open_entry(b"%d/mem" % pid, os.O_RDWR)
        self._command = self._layout = b""
        self.view: View | None = None
        """Its mounts, if it is in a nested sandbox."""
        self.barriers: dict[bytes, str] = {}
        """What that sandbox does to each path that `path` has returned."""

    def command(self) -> bytes:
        self._command = self._command or proc.read(b"%d/cmdline" % self.pid).replace(b"\0", b" ")
        return self._command

    def layout(self) -> bytes:
        self._layout = self._layout or proc.layout(self.pid)
        return self._layout

    def close(self) -> None:
        os.close(self._memory)

    def data(self, address: int, size: int) -> bytes:
        if not 0 < address < 1 << 62:
            return b""
        try:
            return os.pread(self._memory, size, address)
        except OSError as error:
            raise PermissionError(errno.EFAULT, "an argument cannot be read") from error

    def write(self, address: int, data: bytes) -> None:
        if not 0 < address < 1 << 62:
            raise OSError(errno.EFAULT, "a result cannot be written")
        os.pwrite(self._memory, data, address)

    def word(self, address: int) -> int:
        return int.from_bytes(self.data(address, _WORD), "little")

    def string(self, address: int) -> bytes:
        data = self.data(address, 256)
        return (data if b"\0" in data else self.data(address, _LONGEST_PATH)).partition(b"\0")[0]

    def strings(self, address: int, most: int) -> list[bytes]:
        """Reads an array of strings, such as argv. It stops once they total more than `most` bytes."""
        found: list[bytes] = []
        while most >= 0 and (pointer := self.word(address + _WORD * len(found))):
            data = self.data(pointer, 512)
            found.append((data if b"\0" in data else self.data(pointer, most + 2)).partition(b"\0")[0])
            most -= len(found[-1]) + bool(found[1:])
        return found

    def path(self, folder: int, written: bytes, *, follow: bool) -> bytes:
        """Resolves `written` from the descriptor `folder`. Returns nothing if that is no file on a disk."""
        if not written.startswith(b"/"):
            start = proc.link(b"%d/cwd" % self.pid if folder == CURRENT_FOLDER else b"%d/fd/%d" % (self.pid, folder))
            if not start.startswith(b"/"):
                return b""
            written = start + b"/" + written if written else start
        path = resolve(written, self.pid, follow=follow, root=b"/proc/%d/root" % self.pid if self.view else b"")
        if self.view:
            path, barrier = self.view.translate(path)
            self.barriers[path] = barrier
        return b"" if path.startswith(MEMFD) and path.endswith(b" (deleted)") else path

    def address(self, pointer: int, size: int) -> bytes:
        """Reads a socket address as HOST:PORT or a Unix socket's name. Returns nothing for other families."""
        data = self.data(pointer, min(size & 0xFFFF, 128))
        family, port = int.from_bytes(data[:2], "little"), int.from_bytes(data[2:4], "big")
        if family == _socket.AF_INET and len(data) >= 8:
            return b"%s:%d" % (_socket.inet_ntop(family, data[4:8]).encode(), port)
        if family == _socket.AF_INET6 and len(data) >= 24:
            return b"[%s]:%d" % (_socket.inet_ntop(family, data[8:24]).encode(), port)
        if family == _socket.AF_UNIX:
            return data[2:].partition(b"\0")[0] or b"@" + data[3:].rstrip(b"\0")
        return b""

    def is_built_in(self, address: int) -> bool:
        """Returns whether a string is a constant in an installed program, as "/etc/passwd" is in libc."""
        for line in proc.read(b"%d/maps" % self.pid, whole=True).splitlines():
            span, permissions, *rest = line.split()
            start, _, end = span.partition(b"-")
            if int(start, 16) <= address < int(end, 16):
                return b"w" not in permissions and rest[-1].startswith(b"/usr/")
        return False
