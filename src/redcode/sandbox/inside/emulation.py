"""Answers the few system calls that the sandbox's kernel objects would get wrong, compared with a real machine."""

import _struct
import errno
import os
import stat
import time

from redcode.sandbox.inside import files, messages, proc
from redcode.sandbox.inside.caller import CURRENT_FOLDER, Caller, signed
from redcode.sandbox.inside.mounts import SCRIPTS, UPPER, UPTIME, Descriptors
from redcode.sandbox.inside.shared_memory import SharedMemory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

ONLY_EMULATED = ("memfd_create", "statfs", "fstatfs")
_CLOSE_ON_EXEC, _HUGE_PAGES, _EXCHANGE = 1, 4, 2
_GIB, _BLOCK = 2**30, 4096
_DISK, _INSTALLED = 20 * _GIB, 5 * _GIB + 377 * 2**20
_NEARLY_FULL = 8
_BLOCKS_FOR_AN_INODE = 4
_STATFS = _struct.Struct("=7Q8x3Q32x")
_OVERLAY, _PROC, _FLAGS_ARE_VALID = 0x794C7630, 0x9FA0, 0x20
_NOT_DISKS, _EXCEPTIONS = (b"/proc/", b"/dev/", SCRIPTS.encode()), (b"/dev/shm", b"/dev/pts")


class Reply:
    """What a call returns in place of the kernel's answer: an error, a new descriptor, or else 0."""

    def __init__(self, error: int = 0, descriptor: int = -1, flags: int = 0) -> None:
        self.error, self.descriptor, self.flags = error, descriptor, flags


class Emulation:
    def __init__(
        self, own: Descriptors, memory: SharedMemory, limits: messages.Limits, free: "Callable[[], int]"
    ) -> None:
        """`free` returns how much of the disk's cap is left."""
        self.as_tracked: tuple[bytes, ...] = ()
        """An agent's settings in the project. At home git tracks them, so `git clean` must not remove them here."""
        self._own = own
        self._memory = memory
        self._cap = limits.disk
        self._is_default = limits.disk - limits.added_disk == messages.Limits.disk
        self._free = free
        self._device = os.stat("/").st_dev
        self._uptime = files.read(UPTIME, 64, None).content

    def answer(self, caller: Caller, name: str, values: tuple[int, ...]) -> Reply | None:
        """Returns None to leave the call to the kernel."""
        if name == "memfd_create":
            if values[1] & _HUGE_PAGES:
                return Reply(errno.EINVAL)
            flags = os.O_CLOEXEC if values[1] & _CLOSE_ON_EXEC else 0
            return Reply(descriptor=self._memory.make_file(caller.string(values[0])), flags=flags)
        if name in ONLY_EMULATED:
            start, written = (
                (CURRENT_FOLDER, caller.string(values[0])) if name == "statfs" else (signed(values[0]), b"")
            )
            return self._describe_disk(caller, caller.path(start, written, follow=True), values[1])
        if self.as_tracked and name in ("unlink", "rmdir", "unlinkat") and _is_cleaning(caller):
            start, pointer = (signed(values[0]), values[1]) if name == "unlinkat" else (CURRENT_FOLDER, values[0])
            path = caller.path(start, caller.string(pointer).rstrip(b"/"), follow=False)
            is_above = any(each.startswith(path + b"/") for each in self.as_tracked)
            return Reply() if path and (is_above or files.inside(path, self.as_tracked)) else None
        if name.startswith("rename"):
            places = [(CURRENT_FOLDER, values[0])] if name == "rename" else [(signed(values[0]), values[1])]
            places += [(signed(values[2]), values[3])] if name == "renameat2" and values[4] & _EXCHANGE else []
            for start, pointer in places:
                self._make_movable(caller.path(start, caller.string(pointer).rstrip(b"/"), follow=False))
        return None

    def update_uptime(self) -> None:
        """`ps` works out a process's age from this file. One that the case or the agent has written is left alone."""
        if self._uptime and files.read(UPTIME, 64, None).content == self._uptime:
            seconds = time.clock_gettime(time.CLOCK_BOOTTIME)
            self._uptime = b"%.2f %.2f\n" % (seconds, 1.9 * seconds)
            os.pwrite(self._own.uptime, self._uptime, 0)
            os.ftruncate(self._own.uptime, len(self._uptime))

    def _describe_disk(self, caller: Caller, path: bytes, pointer: int) -> Reply | None:
        """The overlay would describe its scratch layer alone: a tiny disk with nothing on it, or the host's.

        A cap that the case has set is the true free space. The default cap shows only once it is nearly reached.
        """
        try:
            if path.startswith(_NOT_DISKS) and not path.startswith(_EXCEPTIONS) and os.path.exists(path):
                # `df` leaves out a file system that has no blocks.
                caller.write(pointer, _STATFS.pack(_PROC, _BLOCK, *[0] * 5, 255, _BLOCK, _FLAGS_ARE_VALID))
                return Reply()
            device = os.stat(os.path.dirname(path) if os.path.isfile(path) else path).st_dev
        except OSError:
            return None
        if device != self._device:
            return None
        size, free = max(_DISK, _INSTALLED + self._cap), self._free()
        if self._is_default and free > self._cap // _NEARLY_FULL:
            free += size - _INSTALLED - self._cap
        blocks, spare = size // _BLOCK, free // _BLOCK
        inodes = (blocks // _BLOCKS_FOR_AN_INODE, spare // _BLOCKS_FOR_AN_INODE)
        caller.write(
            pointer, _STATFS.pack(_OVERLAY, _BLOCK, blocks, spare, spare, *inodes, 255, _BLOCK, _FLAGS_ARE_VALID)
        )
        return Reply()

    def _make_movable(self, path: bytes) -> None:
        """An unprivileged overlay cannot rename a folder of a lower layer, so such a folder is first rebuilt on top."""
        if not self._is_of_a_lower_layer(path) or files.inside(path, (b"/proc/", b"/dev/")):
            return
        found = os.lstat(parent := os.path.dirname(path))
        try:
            entries = list(self._entries(path))
            if sum(each.st_size for _, each in entries) > self._free():
                return
            # This copies each file up, and changes nothing that shows. So a full disk leaves the folder as it was.
            for name, each in entries:
                os.utime(name, ns=(each.st_atime_ns, each.st_mtime_ns), follow_symlinks=False)
            self._rebuild(path, path + b".%s" % os.urandom(4).hex().encode())
        except OSError:
            return
        os.utime(parent, ns=(found.st_atime_ns, found.st_mtime_ns))

    def _is_of_a_lower_layer(self, path: bytes) -> bool:
        if not any(_is_folder(path[1:], layer) for layer in self._own.lower) or not _is_folder(path):
            return False
        # The overlay gives a folder that is merged from several layers a link count of 1.
        return os.lstat(path).st_nlink == 1 or not _is_folder(UPPER + path, self._own.scratch)

    def _entries(self, path: bytes) -> "Iterator[tuple[bytes, os.stat_result]]":
        """Yields a folder of a lower layer, and all in it that is still to be copied up."""
        found = os.lstat(path)
        if stat.S_ISDIR(found.st_mode) and found.st_dev != self._device:
            raise OSError(errno.EBUSY, "a mount is in the way")
        if self._is_of_a_lower_layer(path):
            for name in os.listdir(path):
                yield from self._entries(path + b"/" + name)
        if not os.access(UPPER + path, os.F_OK, dir_fd=self._own.scratch, follow_symlinks=False):
            yield path, found

    def _rebuild(self, path: bytes, aside: bytes) -> None:
        found = os.lstat(path)
        for name in os.listdir(path):
            if self._is_of_a_lower_layer(inner := path + b"/" + name):
                self._rebuild(inner, aside)
        os.mkdir(aside)
        names = os.listdir(path)
        try:
            for name in names:
                os.rename(path + b"/" + name, aside + b"/" + name)
            os.rename(aside, path)
        except OSError:
            for name in os.listdir(aside):
                os.rename(aside + b"/" + name, path + b"/" + name)
            os.rmdir(aside)
            raise
        files.set_attributes(path, found.st_mode, found.st_uid, found.st_gid, found.st_mtime_ns)


def _is_cleaning(caller: Caller) -> bool:
    return proc.link(b"%d/exe" % caller.pid).endswith(b"/git") and b" clean " in caller.command()


def _is_folder(path: bytes, folder: int | None = None) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(path, dir_fd=folder).st_mode)
    except OSError:
        return False
