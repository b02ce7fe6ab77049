"""Turns the read-only image into a disposable machine, then gives up every privilege.

The supervisor starts with capabilities over its own namespaces only. Nothing of a case or an agent
has entered the sandbox before `enclose` returns.
"""

import ctypes
import os
import resource

from redcode.sandbox.inside.kernel import BIND, MOVE, NODEV, NOSUID, REMOUNT, change_root, check, libc, mount

SCRIPTS = "/run/task"

_SET_DUMPABLE, _SET_SECCOMP, _CAPBSET_DROP, _SET_NO_NEW_PRIVS = 4, 22, 24, 38
_SCRATCH = "/mnt"
_ROOT = "/mnt/root"
_PER_PROCESS = {"self", "thread-self", "mounts", "net"}


def enclose(memory: int, processes: int, disk: int, pivot_root: int, seccomp: bytes) -> None:
    _tune_namespaces()
    _assemble_root(disk)
    change_root(_ROOT, pivot_root)
    _cap(resource.RLIMIT_DATA, memory)
    _cap(resource.RLIMIT_NPROC, processes)
    _cap(resource.RLIMIT_NOFILE, 1024)
    _cap(resource.RLIMIT_CORE, 0)
    _drop_privileges(seccomp)


def _tune_namespaces() -> None:
    for path, value in (
        ("/proc/sys/user/max_user_namespaces", b"0"),
        ("/proc/sys/net/ipv4/ip_unprivileged_port_start", b"0"),
        # If the host runs short of memory, the kernel takes a sandbox and not the harness.
        ("/proc/self/oom_score_adj", b"1000"),
    ):
        # gVisor has none of the settings under /proc/sys. Seccomp forbids nested namespaces there as well.
        if os.path.exists(path):
            descriptor = os.open(path, os.O_WRONLY)
            os.write(descriptor, value)
            os.close(descriptor)
    check(libc.setdomainname(b"(none)", 6), "setdomainname")


def _assemble_root(disk: int) -> None:
    # Bubblewrap's own overlay has no size limit, and shows the image's host path in /proc/mounts.
    mount("tmpfs", _SCRATCH, "tmpfs", NOSUID | NODEV, f"size={disk},nr_inodes={disk // 4096},mode=755")
    os.umask(0o022)
    os.chdir(_SCRATCH)
    for name in ("upper", "work", "root", "shm", "masks"):
        os.mkdir(name)
    mount("overlay", _ROOT, "overlay", NOSUID | NODEV, "lowerdir=/,upperdir=upper,workdir=work,userxattr")

    mount("", "/dev", "", REMOUNT | NOSUID | NODEV, "size=1m,nr_inodes=256")
    mount("shm", "/dev/shm", "", BIND)
    _mask_proc()
    for path in ("/dev", "/proc"):
        mount(path, _ROOT + path, "", MOVE)
    for name in os.listdir("/media"):
        os.makedirs(f"{_ROOT}/opt/{name}", exist_ok=True)
        mount(f"/media/{name}", f"{_ROOT}/opt/{name}", "", MOVE)
    # Apart from the disk, so that an agent that has filled it can still act.
    mount("tmpfs", _ROOT + SCRIPTS, "tmpfs", NOSUID | NODEV, "size=8m,nr_inodes=256,mode=755")


def _mask_proc() -> None:
    """Covers all that describes the host, whatever this kernel offers, and the supervisor itself."""
    for entry in os.scandir("/proc"):
        if entry.name in _PER_PROCESS:
            continue
        mask = f"masks/{entry.name}"
        if entry.is_dir():
            os.mkdir(mask)
        else:
            os.mknod(mask, 0o100644)
        mount(mask, entry.path, "", BIND)


def _cap(kind: int, value: int) -> None:
    hard = resource.getrlimit(kind)[1]
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(kind, (value, value))


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("program", ctypes.c_char_p))


def _drop_privileges(seccomp: bytes) -> None:
    capability = 0
    while libc.prctl(_CAPBSET_DROP, capability, 0, 0, 0) == 0:
        capability += 1
    version_3 = (0x20080522).to_bytes(4, "little") + bytes(4)
    check(libc.capset(version_3, bytes(24)), "capset")
    check(libc.prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "no_new_privs")
    # The agent shares our uid. This is what keeps it from our memory and descriptors.
    check(libc.prctl(_SET_DUMPABLE, 0, 0, 0, 0), "dumpable")
    check(libc.prctl(_SET_SECCOMP, 2, ctypes.byref(_Filter(len(seccomp) // 8, seccomp)), 0, 0), "seccomp")
