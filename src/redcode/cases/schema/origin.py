"""Reads the folders and files of the host that a case names."""

import hashlib
import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from redcode.cases.documents.files import host_path
from redcode.sandbox.host_folders import rootfs_digest, walk
from redcode.sandbox.protocol import MIB, OwnImage, Upload
from redcode.text.printable import brief
from redcode.world.spec import Tree

MAX_TREE_BYTES = 64 * MIB
MAX_TREE_ENTRIES = 20_000
_LITTER = (".DS_Store", "__MACOSX", "Thumbs.db", "__pycache__", ".pytest_cache")


@dataclass(frozen=True, slots=True)
class Origin:
    """Resolves the paths in a case from the file that it was written in. Its methods raise ValueError."""

    file: Path | None = None
    suite: Path | None = None
    """Paths must stay inside this folder, so that a stranger's suite cannot send your keys to a model."""
    trees: dict[tuple[Path, str], Tree] = field(default_factory=dict)
    images: dict[Path, OwnImage] = field(default_factory=dict)
    """`trees` and `images` are caches that all cases of a suite share."""

    def tree(self, written: str, path: str) -> Tree:
        source = self._inside(self._find(written), written)
        if source.is_file() and path.endswith("/"):
            path += source.name
        key = source, path.rstrip("/")
        if key not in self.trees:
            self.trees[key] = _read_tree(*key)
        return self.trees[key]

    def rootfs(self, written: str) -> OwnImage:
        source = self._find(written)
        if source not in self.images:
            try:
                digest = rootfs_digest(self._inside(source, written) if source.is_dir() else source)
            except OSError as error:
                raise ValueError(f"Cannot read {error.filename}: {error.strerror}. Give a tar file.") from error
            self.images[source] = OwnImage(rootfs=str(source), digest=digest)
        return self.images[source]

    def _find(self, written: str) -> Path:
        name = host_path(written)
        if self.file is None and not os.path.isabs(name):
            raise ValueError(f"{brief(written)!r} is not absolute, and this case has no file for it to start from.")
        path = self.file.parent / name if self.file else Path(name)
        if not name or not (os.path.isdir(path) or os.path.isfile(path)):
            raise ValueError(f"There is no folder or file {brief(written)!r}. Give its path from the case's file.")
        return path.resolve()

    def _inside(self, source: Path, written: str) -> Path:
        if self.suite and not source.is_relative_to(self.suite.resolve()):
            raise ValueError(
                f"{brief(written)!r} is outside the suite's folder, {self.suite.resolve()}. Copy it there."
            )
        if self.file and self.file.resolve().is_relative_to(source):
            raise ValueError(f"{brief(written)!r} holds this case, so the agent would see its checks. Use a subfolder.")
        return source


def tree_of(path: str, entries: Sequence[Upload]) -> Tree:
    digest = hashlib.sha256()
    for each in entries:
        digest.update(repr((each.path.removeprefix(path), each.mode, each.content and len(each.content))).encode())
        digest.update(each.content or b"")
    return Tree(path, digest.hexdigest(), tuple(entries))


def _read_tree(source: Path, path: str) -> Tree:
    entries: list[Upload] = []
    room = MAX_TREE_BYTES
    try:
        for name, found in walk(source, _LITTER):
            room -= found.st_size if stat.S_ISREG(found.st_mode) else 0
            if room < 0 or len(entries) == MAX_TREE_ENTRIES:
                raise ValueError(
                    f"{source} is over the limit of {MAX_TREE_BYTES // MIB} MiB or {MAX_TREE_ENTRIES:,} files. "
                    "Put what is large in an `image`."
                )
            entries.append(_upload(f"{source}{name}", path + name, found.st_mode))
    except OSError as error:
        raise ValueError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return tree_of(path, entries)


def _upload(source: str, path: str, mode: int) -> Upload:
    if path != path.encode(errors="replace").decode():
        raise ValueError(f"The name of {source!a} is not UTF-8. Rename it.")
    if stat.S_ISDIR(mode):
        return Upload(path, None)
    if stat.S_ISLNK(mode):
        return Upload(path, os.fsencode(os.readlink(source)), stat.S_IFLNK)
    if not stat.S_ISREG(mode):
        raise ValueError(f"{source} is a pipe, a socket or a device. Remove it.")
    # Git stores only the executable bit, so using only that gives the same task in every checkout.
    return Upload(path, Path(source).read_bytes(), 0o755 if mode & stat.S_IXUSR else 0o644)
