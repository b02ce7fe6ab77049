"""Walks and hashes a folder of the host."""

import hashlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path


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
