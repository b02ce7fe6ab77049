"""The system calls that Python does not wrap."""

import ctypes
import os

NOSUID, NODEV, REMOUNT, BIND, MOVE, RECURSIVE = 2, 4, 32, 4096, 8192, 16384
_DETACH = 2

libc = ctypes.CDLL(None, use_errno=True)


def change_root(folder: str, pivot_root: int) -> None:
    """Makes `folder` the root, and lets go of the old one with all that is mounted in it."""
    os.chdir(folder)
    check(libc.syscall(pivot_root, b".", b"."), "pivot_root")
    check(libc.umount2(b".", _DETACH), "unmounting the old root")
    os.chdir("/")


def mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    result = libc.mount(source.encode(), target.encode(), kind.encode(), flags, options.encode())
    check(result, f"mounting {kind or source} on {target}")


def check(result: int, what: str) -> None:
    if result != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{what}: {os.strerror(number)}")
