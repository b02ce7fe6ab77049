"""Memory that outlives a process or that no process has mapped: System V segments and semaphores, and memfd files.

The kernel keeps no sum of a namespace's memfd files. So the supervisor makes them, on a tmpfs that it can measure.
"""

import ctypes
import os

from redcode.sandbox.inside.kernel import libc
from redcode.sandbox.inside.proc import PAGE

MEMFD = b"/memfd:"
_REMOVE, _SHM_STAT, _SHM_INFO, _SEM_STAT, _SEM_INFO = 0, 13, 14, 18, 19
_RESIDENT, _SWAPPED, _ATTACHED, _SEMAPHORES = 2, 3, 11, 9
"""Indexes of fields in `shm_info`, `shmid_ds` and `seminfo`."""
_SEMAPHORE_BYTES = 1024
"""A semaphore, and its undo record in each of the sandbox's processes."""
_INODE_BYTES = 1024
_LONGEST_NAME = 240
_words, _numbers = (ctypes.c_ulong * 16)(), (ctypes.c_int * 32)()


def filled(descriptor: int) -> int:
    """Returns the memory that a tmpfs takes."""
    disk = os.statvfs(descriptor)
    return (disk.f_blocks - disk.f_bfree) * disk.f_frsize + (disk.f_files - disk.f_ffree) * _INODE_BYTES


def has_system_v_objects() -> bool:
    has_segments = libc.shmctl(0, _SHM_INFO, _numbers) >= 0 and _numbers[0] > 0
    return bool(has_segments or (libc.semctl(0, 0, _SEM_INFO, _numbers) >= 0 and _numbers[_SEMAPHORES]))


class SharedMemory:
    def __init__(self, folder: int) -> None:
        """`folder` is the root of a tmpfs that no path of the sandbox leads to."""
        self._folder = folder

    def make_file(self, name: bytes) -> int:
        """Returns what `memfd_create` would."""
        name = MEMFD[1:] + name.replace(b"/", b"_")[:_LONGEST_NAME]
        descriptor = os.open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL, dir_fd=self._folder)
        os.unlink(name, dir_fd=self._folder)
        os.fchmod(descriptor, 0o777)
        return descriptor

    def size(self) -> int:
        pages: int = _words[_RESIDENT] + _words[_SWAPPED] if libc.shmctl(0, _SHM_INFO, _words) >= 0 else 0
        semaphores: int = _numbers[_SEMAPHORES] if libc.semctl(0, 0, _SEM_INFO, _numbers) >= 0 else 0
        return pages * PAGE + semaphores * _SEMAPHORE_BYTES + filled(self._folder)

    def remove_unused(self, *, semaphores: bool) -> None:
        """Removes the segments that no process has attached. Killing processes does not free those."""
        for index in range(libc.shmctl(0, _SHM_INFO, _words) + 1):
            if (segment := libc.shmctl(index, _SHM_STAT, _words)) >= 0 and not _words[_ATTACHED]:
                libc.shmctl(segment, _REMOVE, None)
        for index in range(libc.semctl(0, 0, _SEM_INFO, _numbers) + 1 if semaphores else 0):
            if (found := libc.semctl(index, 0, _SEM_STAT, _numbers)) >= 0:
                libc.semctl(found, 0, _REMOVE)
