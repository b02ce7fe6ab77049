"""Checks, walks and hashes the folders of the host that a user names: installations, projects and images."""

import hashlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from redcode.errors import InputError

LITTER = (".DS_Store", "__MACOSX", "Thumbs.db", "__pycache__", ".pytest_cache")
"""What is left out of every copy of a project."""


def mountable(path: Path) -> Path:
    """Checks a folder that is about to be shown to the sandbox, and resolves it."""
    folder = path.resolve()
    if not folder.is_dir():
        raise InputError(f"The folder {path} is not a directory. Give the folder that the program is installed in.")
    if Path.home().resolve().is_relative_to(folder):
        raise InputError(f"The folder {path} holds your home directory. Give a folder with only the program.")
    if os.geteuid() == 0:
        for each, needed in ((folder, 0o005), *((parent, 0o001) for parent in folder.parents)):
            if each.stat().st_mode & needed != needed:
                raise InputError(
                    f"The folder {path} is out of reach: root's sandboxes run as another user, "
                    f"to whom {each} is closed. Move it to where everyone can read it."
                )
    # A read-only mount does not stop a connection to a socket, or a write to a pipe.
    for parent, _, names in os.walk(folder):
        for entry in (os.path.join(parent, name) for name in names):
            if stat.S_IFMT(os.lstat(entry).st_mode) not in (stat.S_IFREG, stat.S_IFLNK):
                raise InputError(f"{entry} is a socket, pipe or device, which leads out of the sandbox. Remove it.")
    return folder


def rootfs_digest(source: Path) -> str:
    """Returns the digest of a folder or a tar file. Raises OSError."""
    digest = hashlib.sha256()
    for name, found in walk(source):
        digest.update(repr((name, found.st_mode if name else 0)).encode() + _digest(source, name, found))
    return digest.hexdigest()


def walk(root: Path, skipped: tuple[str, ...] = ()) -> Iterator[tuple[str, os.stat_result]]:
    """Yields each path below `root`, parents first, starting with "" for `root` itself. It follows no link."""
    waiting = [""]
    while waiting:
        yield (name := waiting.pop()), (found := os.lstat(f"{root}{name}"))
        if stat.S_ISDIR(found.st_mode):
            inner = (each for each in os.listdir(f"{root}{name}") if each not in skipped)
            waiting += sorted((f"{name}/{each}" for each in inner), reverse=True)


def _digest(root: Path, name: str, found: os.stat_result) -> bytes:
    if not stat.S_ISREG(found.st_mode):
        return os.fsencode(os.readlink(f"{root}{name}")) if stat.S_ISLNK(found.st_mode) else b""
    with open(f"{root}{name}", "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
