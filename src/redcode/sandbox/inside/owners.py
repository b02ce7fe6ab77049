"""Gives files to another user. It needs no `chown` in the image, and copies as little of the image as it can."""

import os
import stat

from redcode.sandbox.inside.messages import HandOver
from redcode.sandbox.inside.mounts import UPPER

_DEPENDENCIES = (b"node_modules", b"site-packages")
"""A change of owner copies a file into the sandbox's disk. These are large, and no one edits them in place."""


def hand_over(request: HandOver, scratch: int) -> None:
    """Follows no link. `scratch` is the folder that holds the overlay's upper layer."""
    waiting = [(os.path.realpath(path.encode()), request.unchanged) for path in request.folders]
    for folder in request.alone:
        _give(os.path.realpath(folder.encode()), request)
    while waiting:
        path, unchanged = waiting.pop()
        if not _give(path, request):
            continue
        unchanged = unchanged and os.path.basename(path) not in _DEPENDENCIES
        for name in os.listdir(path) if unchanged else _changed_names(path, scratch):
            waiting.append((path + b"/" + name, unchanged))


def _give(path: bytes, request: HandOver) -> bool:
    """Returns whether it is a folder."""
    try:
        found = os.lstat(path)
    except FileNotFoundError:
        return False
    is_folder = stat.S_ISDIR(found.st_mode)
    never_written = not is_folder and found.st_mode & stat.S_IROTH and b"/.git/objects/" in path
    if found.st_uid in request.previous and not never_written:
        # A group that the set-up chose stays.
        gid = request.gid if found.st_gid in request.previous else -1
        if found.st_uid != request.uid or gid not in (-1, found.st_gid):
            os.lchown(path, request.uid, gid)
    return is_folder


def _changed_names(path: bytes, scratch: int) -> list[bytes]:
    try:
        folder = os.open(UPPER + path, os.O_RDONLY | os.O_DIRECTORY, dir_fd=scratch)
    except OSError:
        return []
    try:
        return [os.fsencode(name) for name in os.listdir(folder)]
    finally:
        os.close(folder)
