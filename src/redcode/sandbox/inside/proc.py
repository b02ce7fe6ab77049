"""Reads the sandbox's /proc. A process can end at any moment, and then its entries read as empty."""

import os
import time

from redcode.sandbox.inside import files

PAGE = os.sysconf("SC_PAGE_SIZE")
MAX_BYTES = 1024 * 1024
_EXITING = 0x4
"""PF_EXITING among a thread's flags. A zombie has it too."""
_KILL_IS_PENDING = 1 << 8
_root = -1


def attach() -> None:
    """Opens /proc, so that no later read has to go through the overlay."""
    global _root
    _root = os.open("/proc", os.O_RDONLY | os.O_DIRECTORY)


def open_entry(path: bytes, flags: int = os.O_RDONLY) -> int:
    return os.open(path, flags, dir_fd=_root)


def numbers(path: bytes) -> list[int]:
    """Returns the numeric names in a folder of /proc: processes, threads or descriptors."""
    return [int(name) for name in files.names_in(_root, path) if name.isdigit()]


def read(path: bytes, *, whole: bool = False) -> bytes:
    try:
        descriptor = open_entry(path)
    except OSError:
        return b""
    data = b""
    try:
        data = os.read(descriptor, 4096)
        while whole and len(data) < MAX_BYTES and (more := os.read(descriptor, 65536)):
            data += more
    except OSError:
        pass
    finally:
        os.close(descriptor)
    return data


def link(path: bytes) -> bytes:
    try:
        return os.readlink(path, dir_fd=_root)
    except OSError:
        return b""


def stat(pid: int) -> list[bytes]:
    """Returns the fields of a process's or thread's `stat` after the name, so the state comes first."""
    fields = read(b"%d/stat" % pid).rpartition(b")")[2].split()
    # While a process is being reaped, the kernel gives -1 for its session.
    return [] if fields[3:4] == [b"-1"] else fields


def is_ending(pid: int) -> bool:
    """Returns whether every thread is exiting or has been killed. The process will then run no more of its code."""
    threads = map(stat, numbers(b"%d/task" % pid))
    return all(not fields or int(fields[6]) & _EXITING or int(fields[28]) & _KILL_IS_PENDING for fields in threads)


def wait_while(states: bytes, pids: list[int], seconds: float) -> None:
    """Waits up to `seconds` until none of the processes is in one of the `states`, each of which is a letter."""
    deadline = time.monotonic() + seconds
    while any(fields[0] in states for fields in map(stat, pids) if fields) and time.monotonic() < deadline:
        time.sleep(0.001)


def field(data: bytes, name: bytes, base: int = 10) -> int:
    """Returns a number from a file of `Name: value` lines, or 0."""
    words = data.partition(b"\n" + name + b":")[2].split(None, 1)
    return int(words[0], base) if words else 0


def layout(pid: int) -> bytes:
    """Returns the random addresses of stack and heap, which identify one run of a program and all its forks."""
    fields = stat(pid)
    return fields[25] + b" " + fields[44] if fields and fields[25] != b"0" else b""
