"""Copies files between the host and a sandbox for Harbor. What comes out is hostile: only plain files, and not many."""

import os
import posixpath
import stat
from collections.abc import Iterator
from pathlib import Path

from redcode.errors import InputError
from redcode.log.evidence import FileKind, FileState
from redcode.sandbox.host_folders import walk
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import MIB, Upload
from redcode.settings.private_files import refuse_in_project
from redcode.world.trees import PORTABLE, size_within

_LARGEST_FILE, _MOST_BYTES, _MOST_ENTRIES = 32 * MIB, 128 * MIB, 2000


def uploads_of(source: Path, target: str) -> Iterator[Upload]:
    """Raises InputError for a file that holds a secret of the host."""
    if not size_within(source := source.resolve(), PORTABLE):
        raise InputError(f"{source} is over the limit of {PORTABLE} for an upload. Put it in the task's image.")
    for name, found in walk(source):
        path = f"{source}{name}"
        if stat.S_ISDIR(found.st_mode):
            yield Upload(target + name, None)
        elif stat.S_ISLNK(found.st_mode):
            yield Upload(target + name, os.fsencode(os.readlink(path)), stat.S_IFLNK)
        elif stat.S_ISREG(found.st_mode):
            refuse_in_project(path, content := Path(path).read_bytes())
            yield Upload(target + name, content, stat.S_IMODE(found.st_mode) & 0o755 | 0o644)


async def look(sandbox: Sandbox, path: str, limit: int = 0) -> FileState:
    return (await sandbox.monitor.look([path], limit=limit, names=True)).files[path]


async def download(sandbox: Sandbox, source: str, target: Path) -> None:
    """Copies a file or a folder. Raises FileNotFoundError. Links, pipes and what is past the limits are left out."""
    if (await look(sandbox, source)).kind not in (FileKind.FILE, FileKind.DIRECTORY):
        raise FileNotFoundError(f"The sandbox has no file or folder {source}.")
    waiting, room = [(source, target)], _MOST_BYTES
    for inner, outer in waiting:
        found = await look(sandbox, inner, min(room, _LARGEST_FILE))
        if found.kind is FileKind.DIRECTORY:
            outer.mkdir(parents=True, exist_ok=True)
            names = (each.encode("latin-1").decode(errors="replace") for each in found.content.split("/"))
            plain = [each for each in names if each.strip(".") and each.isprintable()]
            waiting += [(posixpath.join(inner, each), outer / each) for each in plain[: _MOST_ENTRIES - len(waiting)]]
        elif found.kind is FileKind.FILE:
            outer.parent.mkdir(parents=True, exist_ok=True)
            room -= outer.write_bytes(found.content.encode("latin-1"))
