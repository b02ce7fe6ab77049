"""A scratch layer on the host's disk.

Before Linux 6.6, tmpfs lacks the attributes with which an overlay marks a folder as replaced. fuse-overlayfs needs
none, but shows deleted files again once their folder is made anew.
"""

import fcntl
import os

ON_DISK = "/scratch"


class Folder:
    """One sandbox's folder, locked while it is in use. Raises OSError if another process holds the lock."""

    def __init__(self, name: str) -> None:
        self.path = f"{ON_DISK}/{name}"
        self._lock = _lock(self.path, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def start_removal(self) -> int:
        """Starts `rm`, and returns its process id."""
        silent = [(os.POSIX_SPAWN_DUP2, self._lock, stream) for stream in range(3)]
        return os.posix_spawn(
            "/usr/bin/rm", ["rm", "-rf", "--one-file-system", "--", self.path], {}, file_actions=silent
        )

    def release(self) -> None:
        os.close(self._lock)


def claim() -> Folder:
    with_others = _lock(ON_DISK, fcntl.LOCK_SH)
    try:
        os.mkdir(f"{ON_DISK}/{(name := os.urandom(8).hex())}", 0o700)
        return Folder(name)
    finally:
        os.close(with_others)


def abandoned() -> list[Folder]:
    """Returns the folders that nobody has locked, such as those left by a power cut."""
    alone, found = _lock(ON_DISK, fcntl.LOCK_EX), []
    for name in os.listdir(ON_DISK):
        try:
            found.append(Folder(name))
        except OSError:
            continue
    os.close(alone)
    return found


def _lock(path: str, kind: int) -> int:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, kind)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
