"""Makes one layer of a world's large trees, so that they are stored once and shared by all sandboxes."""

import functools
import hashlib
import os
import stat
import tarfile
import time
from collections.abc import Iterator, Sequence
from typing import IO, cast

from redcode.notices import log
from redcode.sandbox.layers import Layer, Member
from redcode.world.trees import PORTABLE, Tree

_FORMAT = 1
"""Increase it whenever the same trees would give another layer."""
_AGE_SECONDS = 2 * 3600
_BLOCK = 4096
_COPIES = 2


def layered(trees: Sequence[Tree]) -> list[Tree]:
    """Returns the trees of the layer: the large ones, and those that a later one of these is written over."""
    chosen: list[Tree] = []
    for tree in reversed(trees):
        if tree.is_large or any(_overlap(tree.path, each.path) for each in chosen):
            chosen.insert(0, tree)
    return chosen


def layer_of(trees: Sequence[Tree]) -> Layer | None:
    if not (chosen := layered(trees)):
        return None
    described = repr((_FORMAT, [(each.path, each.digest, each.owner) for each in chosen]))
    return Layer(f"project-{hashlib.sha256(described.encode()).hexdigest()[:16]}", functools.partial(_members, chosen))


def room_for(trees: Sequence[Tree]) -> int:
    """Returns the disk space to add to the default. It lets the large trees be rewritten, and committed as well."""
    sizes = (each.source.size for each in trees if each.source and each.is_large)
    return _COPIES * sum(each.bytes + _BLOCK * each.files for each in sizes)


def repositories_in(trees: Sequence[Tree]) -> list[str]:
    return [tree.path + name for tree in trees if tree.source and tree.is_large for name in tree.source.repositories]


def _overlap(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")


def _members(trees: Sequence[Tree]) -> Iterator[Member]:
    # The host's dates are not in the digest, so they must not decide anything. All files get one, as in a checkout.
    checked_out = int(time.time()) - _AGE_SECONDS
    for tree in trees:
        if tree.source and tree.source.size.exceeds(PORTABLE):
            log.info(
                "Storing %s for the sandboxes. This is done once, and `redcode clean` removes old copies.",
                tree.source.path,
            )
        for each in tree.members():
            info = tarfile.TarInfo((tree.path + each.name).lstrip("/"))
            info.mtime, (info.uid, info.gid) = checked_out, tree.owner
            if each.size is None:
                info.type, info.mode = tarfile.DIRTYPE, 0o755
            elif stat.S_ISLNK(each.mode):
                info.type, info.mode, info.linkname = tarfile.SYMTYPE, 0o777, os.fsdecode(each.file.read())
            else:
                info.mode, info.size = each.mode, each.size
            yield info, cast("IO[bytes]", each.file) if info.isreg() else None
