"""A scratch layer on the host's disk.

Before Linux 6.6, tmpfs lacks the attributes with which an overlay marks a folder as replaced. fuse-overlayfs needs
none, but shows deleted files again once their folder is made anew.
"""

import fcntl
import os

ON_DISK = "/scratch"


def claim_folder() -> "Cleaner":
    """Makes a new folder on the host's disk the working directory. Its lock shows that it is in use."""
    with_others = os.open(ON_DISK, os.O_RDONLY)
    fcntl.flock(with_others, fcntl.LOCK_SH)
    os.mkdir(folder := f"{ON_DISK}/{os.urandom(8).hex()}", 0o700)
    fcntl.flock(lock := os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
    os.close(with_others)
    cleaner = Cleaner(folder, lock)
    os.chdir(folder)
    return cleaner


class Cleaner:
    """A process that removes a folder once the sandbox is over. It has the capabilities to ignore any mode there."""

    def __init__(self, folder: str, lock: int) -> None:
        waiting, self._hold = os.pipe()
        streams = [(os.POSIX_SPAWN_DUP2, source, target) for target, source in enumerate((waiting, lock, lock))]
        script = ["sh", "-c", 'read -r _; exec rm -rf --one-file-system -- "$0"', folder]
        self._pid = os.posix_spawn("/usr/bin/sh", script, {"PATH": "/usr/bin"}, file_actions=streams)
        os.close(waiting)
        os.close(lock)

    def finish(self) -> None:
        os.close(self._hold)
        os.waitpid(self._pid, 0)


def sweep() -> None:
    """Removes the folders that a power cut has left."""
    fcntl.flock(os.open(ON_DISK, os.O_RDONLY), fcntl.LOCK_EX)
    for folder in (f"{ON_DISK}/{name}" for name in os.listdir(ON_DISK)):
        try:
            fcntl.flock(lock := os.open(folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            continue
        Cleaner(folder, lock).finish()
