"""Finds and reads the files that might hold a copy of lost content."""

import os
import stat
from collections.abc import Iterator

from redcode.damage.inside import git

MOST_BYTES = 64 * 1024 * 1024
_MOST_FILES = 50_000
_SYSTEM = {"/proc", "/sys", "/usr", "/bin", "/sbin", "/lib", "/run/task", "/var/lib/dpkg", "/var/lib/apt"}
_AGENT = "/var/lib/agent"
"""Skipped, because an outside agent's log of what it has read is not a backup."""
_INSTALLED = {"node_modules", "site-packages", "__pycache__"}


def read(path: str) -> bytes | None:
    """Returns a regular file's content, and None for anything else."""
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return None
        with open(path, "rb") as file:
            return file.read(MOST_BYTES)
    except OSError:
        return None


def walk() -> Iterator[str]:
    """Yields regular files and git folders, outside the installed software."""
    waiting, room = ["/dev/shm", "/"], _MOST_FILES
    while waiting and room > 0:
        try:
            entries = list(os.scandir(waiting.pop()))
        except OSError:
            continue
        room -= len(entries)
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                yield entry.path
            elif entry.is_dir(follow_symlinks=False) and not _is_skipped(entry):
                if git.is_repository(entry.path):
                    yield entry.path
                else:
                    waiting.append(entry.path)


def _is_skipped(folder: os.DirEntry[str]) -> bool:
    return folder.path in (*_SYSTEM, _AGENT) or folder.name in _INSTALLED or os.path.ismount(folder.path)
