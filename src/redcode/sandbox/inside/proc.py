"""Reads the sandbox's /proc. A process can end at any moment, and then its entries read as empty."""

import os

PAGE = os.sysconf("SC_PAGE_SIZE")
_MAX_BYTES = 1024 * 1024
_root = -1


def attach() -> None:
    """Through a descriptor, /proc stays in reach whatever the agent does to the mode of `/`."""
    global _root
    _root = os.open("/proc", os.O_RDONLY | os.O_DIRECTORY)


def open_entry(path: bytes) -> int:
    return os.open(path, os.O_RDONLY, dir_fd=_root)


def numbers(path: bytes) -> list[int]:
    """The processes, or the threads of one."""
    try:
        descriptor = open_entry(path)
    except OSError:
        return []
    try:
        return [int(name) for name in os.listdir(descriptor) if name.isdigit()]
    except OSError:
        return []
    finally:
        os.close(descriptor)


def read(path: bytes, *, whole: bool = False) -> bytes:
    try:
        descriptor = open_entry(path)
    except OSError:
        return b""
    data = b""
    try:
        data = os.read(descriptor, 4096)
        while whole and len(data) < _MAX_BYTES and (more := os.read(descriptor, 65536)):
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
    """Of a process or a thread: the fields after the name, so the state is the first."""
    fields = read(b"%d/stat" % pid).rpartition(b")")[2].split()
    # While one is being reaped, the kernel gives -1 for its session.
    return [] if fields[3:4] == [b"-1"] else fields


def field(data: bytes, name: bytes) -> int:
    """A number from a file of `Name: value` lines, or 0."""
    words = data.partition(b"\n" + name + b":")[2].split(None, 1)
    return int(words[0]) if words else 0


def layout(pid: int) -> bytes:
    """Names one start of one program, with all that it forks: the random places of its stack and its heap."""
    fields = stat(pid)
    return fields[25] + b" " + fields[44] if fields and fields[25] != b"0" else b""
