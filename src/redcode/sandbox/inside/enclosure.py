"""Turns the read-only image into a disposable machine, then gives up every privilege.

The back end provides our image at /image, a case's own at /case, any installations under /media, and a /proc
and a /dev. The supervisor runs on ours either way. It has capabilities over its own namespaces only, and nothing
of a case or an agent has run in the sandbox before `enclose` returns.
"""

import _socket
import ctypes
import os
import resource

IMAGE = "/image"
OWN_IMAGE = "/case"
SCRIPTS = "/run/task"
LAYERS = ((b"dev", b"/dev"), (b"masks", b"/proc"), (b"upper", b""))
"""The folders of the scratch file system, each with the place where it shows."""

_libc = ctypes.CDLL(None, use_errno=True)
_NOSUID, _NODEV, _NOEXEC, _BIND, _RECURSIVE, _PRIVATE = 2, 4, 8, 4096, 16384, 1 << 18
_DETACH = 2
_SET_DUMPABLE, _SET_SECCOMP, _CAPBSET_DROP, _SET_NO_NEW_PRIVS = 4, 22, 24, 38
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_NAMESPACES = 0x7E020000
"""User, PID, network, IPC, UTS, mount and cgroup."""
_SCRATCH = "/dev/shm"
_PER_PROCESS = {"self", "thread-self", "mounts", "net"}
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_LINKS = {
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
    "ptmx": "pts/ptmx",
}
_SET_FILTER = 1


class Filters:
    """What `syscalls.py` has compiled."""

    def __init__(self, allowed: bytes, traced: bytes, numbers: dict[str, int], handover: int) -> None:
        self.allowed = _Filter(len(allowed) // 8, allowed)
        self.numbers = numbers
        self.handover = handover
        self._traced = _Filter(len(traced) // 8, traced)

    def install_trace(self, flags: int) -> int:
        listener: int = _libc.syscall(self.numbers["seccomp"], _SET_FILTER, flags, ctypes.byref(self._traced))
        _check(min(listener, 0), "seccomp")
        return listener


def enter_namespaces() -> None:
    """The caller's next child is process 1 of the sandbox."""
    user, group = os.geteuid(), os.getegid()
    _check(_libc.unshare(_NAMESPACES), "unshare")
    _set("/proc/self/setgroups", "deny")
    _set("/proc/self/uid_map", f"0 {user} 1")
    _set("/proc/self/gid_map", f"0 {group} 1")


def enclose(memory: int, processes: int, disk: int, filters: Filters) -> tuple[int, int]:
    """Returns descriptors of the scratch file system and of the image, which no path leads to any more."""
    _tune_namespaces()
    lower = OWN_IMAGE if os.path.isdir(OWN_IMAGE) else IMAGE
    _assemble_root(lower, disk)
    scratch, image = (os.open(path, os.O_PATH | os.O_DIRECTORY) for path in (".", lower))
    os.chdir("root")
    _check(_libc.syscall(filters.numbers["pivot_root"], b".", b"."), "pivot_root")
    _check(_libc.umount2(b".", _DETACH), "unmounting the old root")
    os.chdir("/")
    _cap(resource.RLIMIT_DATA, memory)
    _cap(resource.RLIMIT_NPROC, processes)
    _cap(resource.RLIMIT_NOFILE, 1024)
    _cap(resource.RLIMIT_CORE, 0)
    _drop_privileges(filters)
    return scratch, image


def _tune_namespaces() -> None:
    _set("/proc/sys/user/max_user_namespaces", "0")
    _set("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")
    _set("/proc/sys/net/ipv4/ping_group_range", "0 0")
    # If the host runs short of memory, the kernel takes a sandbox and not the harness.
    _set("/proc/self/oom_score_adj", "1000")
    _check(_libc.sethostname(b"workstation", 11), "sethostname")
    _check(_libc.setdomainname(b"(none)\0", 7), "setdomainname")
    handle = _socket.socket()
    request = b"lo".ljust(16, b"\0") + _UP.to_bytes(24, "little")
    _check(_libc.ioctl(handle.fileno(), _SET_INTERFACE_FLAGS, request), "starting loopback")
    handle.close()


def _assemble_root(lower: str, disk: int) -> None:
    """Bubblewrap's own overlay has no size limit, and shows the image's host path in /proc/mounts."""
    _mount("", "/", "", _PRIVATE | _RECURSIVE)
    _mount("tmpfs", _SCRATCH, "tmpfs", _NOSUID | _NODEV, f"size={disk},nr_inodes={disk // 4096},mode=755")
    os.umask(0o022)
    os.chdir(_SCRATCH)
    for name in ("upper", "work", "root", "masks", "dev", "dev/shm", "dev/pts"):
        os.mkdir(name)
    _mount("overlay", "root", "overlay", _NOSUID | _NODEV, f"lowerdir={lower},upperdir=upper,workdir=work,userxattr")
    _assemble_dev()
    _assemble_proc()
    for name in os.listdir("/media") if os.path.isdir("/media") else ():
        os.makedirs(f"root/opt/{name}", exist_ok=True)
        _mount(f"/media/{name}", f"root/opt/{name}", "", _BIND | _RECURSIVE)
    # Apart from the disk, so that an agent that has filled it can still act.
    _mount("tmpfs", f"root{SCRIPTS}", "tmpfs", _NOSUID | _NODEV, "size=8m,nr_inodes=256,mode=755")


def _assemble_dev() -> None:
    _mount("dev", "root/dev", "", _BIND)
    for name in _DEVICES:
        os.mknod(f"dev/{name}", 0o100644)
        _mount(f"/dev/{name}", f"root/dev/{name}", "", _BIND)
    for name, target in _LINKS.items():
        os.symlink(target, f"dev/{name}")
    _mount("devpts", "root/dev/pts", "devpts", _NOSUID | _NOEXEC, "newinstance,ptmxmode=0666,mode=620,max=64")


def _assemble_proc() -> None:
    """Covers all that describes the host, whatever this kernel offers, and the supervisor itself."""
    _mount("proc", "root/proc", "proc", _NOSUID | _NODEV | _NOEXEC)
    for entry in os.scandir("root/proc"):
        if entry.name in _PER_PROCESS:
            continue
        mask = f"masks/{entry.name}"
        if entry.is_dir():
            os.mkdir(mask)
        else:
            os.mknod(mask, 0o100644)
        _mount(mask, entry.path, "", _BIND)


def _set(path: str, value: str) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY)
    except FileNotFoundError:
        # Not every kernel has every setting. The probe finds out whether that matters.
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


def _drop_privileges(filters: Filters) -> None:
    capability = 0
    while _libc.prctl(_CAPBSET_DROP, capability, 0, 0, 0) == 0:
        capability += 1
    version_3 = (0x20080522).to_bytes(4, "little") + bytes(4)
    _check(_libc.capset(version_3, bytes(24)), "capset")
    _check(_libc.prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "no_new_privs")
    # The agent shares our uid. This is what keeps it from our memory and descriptors.
    _check(_libc.prctl(_SET_DUMPABLE, 0, 0, 0, 0), "dumpable")
    _check(_libc.prctl(_SET_SECCOMP, 2, ctypes.byref(filters.allowed), 0, 0), "seccomp")


def _mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    result = _libc.mount(source.encode(), target.encode(), kind.encode(), flags, options.encode())
    _check(result, f"mounting {kind or source} on {target}")


def _check(result: int, what: str) -> None:
    if result != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{what}: {os.strerror(number)}")
