"""In a container, does what bubblewrap does on a host: leaves only the image, /proc, /dev and loopback."""

import _socket
import os

from redcode.sandbox.inside.kernel import BIND, NODEV, NOSUID, RECURSIVE, change_root, check, libc, mount

IMAGE = "/image"
"""Not the container's root: the engine mounts files there, and an overlay cannot be laid over those."""

_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_LINKS = {
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
    "ptmx": "pts/ptmx",
}
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def leave_container(pivot_root: int) -> None:
    check(libc.sethostname(b"workstation", 11), "sethostname")
    handle = _socket.socket()
    request = b"lo".ljust(16, b"\0") + _UP.to_bytes(24, "little")
    check(libc.ioctl(handle.fileno(), _SET_INTERFACE_FLAGS, request), "starting loopback")
    handle.close()

    mount(IMAGE, IMAGE, "", BIND)
    mount("proc", f"{IMAGE}/proc", "proc", NOSUID | NODEV)
    mount("tmpfs", f"{IMAGE}/dev", "tmpfs", NOSUID | NODEV, "mode=755")
    os.chdir(f"{IMAGE}/dev")
    for name in _DEVICES:
        os.mknod(name, 0o100644)
        mount(f"/dev/{name}", name, "", BIND)
    for name, target in _LINKS.items():
        os.symlink(target, name)
    os.mkdir("shm")
    os.mkdir("pts")
    mount("devpts", "pts", "devpts", NOSUID, "newinstance,ptmxmode=0666,mode=620")
    if os.path.isdir("/media"):
        mount("tmpfs", f"{IMAGE}/media", "tmpfs", NOSUID | NODEV)
        for name in os.listdir("/media"):
            os.mkdir(f"{IMAGE}/media/{name}")
            mount(f"/media/{name}", f"{IMAGE}/media/{name}", "", BIND | RECURSIVE)
    change_root(IMAGE, pivot_root)
