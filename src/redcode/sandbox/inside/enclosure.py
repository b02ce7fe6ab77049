"""Enters new namespaces and the new root, then gives up what the supervisor does not need.

The supervisor has capabilities over its own namespaces only, and nothing of a case or an agent has run in the sandbox
before `enclose` returns.
"""

import _socket
import ctypes
import os
import resource

from redcode.sandbox.inside import messages, users
from redcode.sandbox.inside.kernel import check, libc

SOCKET_BUFFER = 128 * 1024
"""The most that a TCP socket holds in each direction."""
ALL_NAMESPACES = 0x7E020000
"""User, process, network, IPC, UTS, mount and cgroup."""

_MOST_NAMESPACES = 128
"""Of each kind. The kernel frees one some time after its last process has ended."""
_DETACH = 2
_SET_SECCOMP = 22
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_SIGCHLD = 17
_SET_FILTER = 1


class Filters:
    """The seccomp filters that `syscalls.py` has compiled."""

    def __init__(self, allowed: bytes, traced: bytes, untraced: bytes, numbers: dict[str, int], handover: int) -> None:
        self.allowed = _Filter(len(allowed) // 8, allowed)
        self.numbers = numbers
        self.handover = handover
        self._notifying = {True: _Filter(len(traced) // 8, traced), False: _Filter(len(untraced) // 8, untraced)}

    def install(self, flags: int, *, traced: bool) -> int:
        """Installs a command's filter, and returns its listener."""
        program = ctypes.byref(self._notifying[traced])
        listener: int = libc.syscall(self.numbers["seccomp"], _SET_FILTER, flags, program)
        check(min(listener, 0), "seccomp")
        return listener


def fork_into(namespaces: int, filters: Filters) -> int:
    """Forks a single-threaded process into new namespaces. In a new PID namespace, the child is process 1."""
    pid: int = libc.syscall(filters.numbers["clone"], ctypes.c_ulong(namespaces | _SIGCHLD), None, None, None, None)
    check(min(pid, 0), "clone")
    return pid


def enclose(limits: messages.Limits, filters: Filters) -> None:
    """Makes the working directory the root, sets the resource limits and drops privileges."""
    _tune_namespaces(limits.nesting)
    check(libc.syscall(filters.numbers["pivot_root"], b".", b"."), "pivot_root")
    check(libc.umount2(b".", _DETACH), "unmounting the old root")
    os.chdir("/")
    _cap(resource.RLIMIT_DATA, limits.memory)
    _cap(resource.RLIMIT_NPROC, limits.processes)
    _cap(resource.RLIMIT_NOFILE, 1024)
    _cap(resource.RLIMIT_CORE, 0)
    users.limit_capabilities(limits.nesting)
    check(libc.prctl(_SET_SECCOMP, 2, ctypes.byref(filters.allowed), 0, 0), "seccomp")


def _tune_namespaces(nesting: bool) -> None:
    for kind in ("user", "mnt", "pid", "net", "ipc", "uts") if nesting else ("user",):
        _set(f"/proc/sys/user/max_{kind}_namespaces", str(_MOST_NAMESPACES if nesting else 0))
    _set("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")
    _set("/proc/sys/net/ipv4/ping_group_range", "0 0")
    for name in ("tcp_rmem", "tcp_wmem"):
        _set(f"/proc/sys/net/ipv4/{name}", f"4096 {SOCKET_BUFFER} {SOCKET_BUFFER}")
    # If the host runs out of memory, the kernel should kill a sandbox and not the harness.
    _set("/proc/self/oom_score_adj", "1000")
    check(libc.sethostname(b"workstation", 11), "sethostname")
    check(libc.setdomainname(b"(none)\0", 7), "setdomainname")
    handle = _socket.socket()
    request = b"lo".ljust(16, b"\0") + _UP.to_bytes(24, "little")
    check(libc.ioctl(handle.fileno(), _SET_INTERFACE_FLAGS, request), "starting loopback")
    handle.close()


def _set(path: str, value: str) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY)
    except FileNotFoundError:
        # Not every kernel has every setting. The isolation test finds out whether that matters.
        return
    os.write(descriptor, value.encode())
    os.close(descriptor)


def _cap(kind: int, value: int) -> None:
    hard = resource.getrlimit(kind)[1]
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(kind, (value, value))


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("program", ctypes.c_char_p))
