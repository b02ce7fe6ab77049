"""The user's folders and files that a case copies. Small ones are held in memory, and others read when needed."""

import hashlib
import io
import os
import stat
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import Field

from redcode.cache import cached
from redcode.errors import SetupError
from redcode.notices import log
from redcode.sandbox.host_folders import LITTER, walk
from redcode.sandbox.protocol import MIB, Upload
from redcode.secrets.redaction import known_secrets
from redcode.settings.private_files import refuse_in_project
from redcode.text.printable import size_text

_FOLDER_MODE = Upload("", None).mode
_CHUNK, _OVERLAP = 4 * MIB, 16 * 1024
_SETTLED_SECONDS = 2
"""A file that changed more recently could change again and keep its time stamps."""
_REMEMBERED = 1000


@dataclass(frozen=True, slots=True)
class Size:
    files: int = 0
    """Folders and links count too."""
    bytes: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.files + other.files, self.bytes + other.bytes)

    def __str__(self) -> str:
        return f"{size_text(self.bytes)} or {self.files:,} files"

    def exceeds(self, limit: "Size") -> bool:
        return self.files > limit.files or self.bytes > limit.bytes


SMALL = Size(1000, 4 * MIB)
"""Up to this size, a tree is written into each sandbox. A larger one is stored once, as a layer that they share."""
PORTABLE = Size(20_000, 64 * MIB)
"""Up to this size, a tree may be held in memory for a moment: to send it to another node, or to give it to a probe."""
LARGEST = Size(500_000, 4096 * MIB)


@dataclass(frozen=True, slots=True)
class Source:
    """A folder or a file of the host, as it was when its task was selected."""

    path: str
    digest: str
    size: Size
    repositories: tuple[str, ...] = ()
    """The names of git's working trees in it."""


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    """Its path below the tree, with a slash in front. Empty for the tree itself."""
    mode: int
    """As `Upload.mode`."""
    size: int | None
    """None for a folder."""
    file: "BinaryIO | _Hashing"


@dataclass(frozen=True, slots=True)
class Tree:
    """A copy of one of the user's folders or files, byte for byte. Only its digest is stored."""

    path: str
    """If it starts with a dot, it starts at a working directory that only the episode will know."""
    digest: str
    """Empty as long as the tree has not been read."""
    entries: Annotated[tuple[Upload, ...], Field(exclude=True)] = field(default=(), compare=False, repr=False)
    source: Annotated[Source | None, Field(exclude=True)] = field(default=None, compare=False, repr=False)
    """Where the files are read from, if they are not in `entries`."""
    owner: Annotated[tuple[int, int], Field(exclude=True)] = field(default=(0, 0), compare=False, repr=False)
    """The uid and gid of its files in a layer."""

    @property
    def is_large(self) -> bool:
        return self.source is not None and self.source.size.exceeds(SMALL)

    def members(self) -> Iterator[Member]:
        """Yields parents first. Raises SetupError at the end, if the host's files are not the ones of the digest."""
        assert self.digest, "Only a selected case can be played."
        if self.entries or self.source is None:
            yield from _members_of(self.path, self.entries)
            return
        digest = hashlib.sha256()
        try:
            yield from _hashed(_read(Path(self.source.path)), digest)
        except (OSError, ValueError) as error:
            raise SetupError(
                f"The task's files in {self.source.path} cannot be read: {error}. "
                "On a cluster, every node needs them at that path."
            ) from error
        if digest.hexdigest() != self.digest:
            raise SetupError(f"{self.source.path} is not what it was when the task was loaded. Start a new run.")

    def moved(self, path: str) -> "Tree":
        entries = (replace(each, path=path + each.path.removeprefix(self.path)) for each in self.entries)
        return self if path == self.path else replace(self, path=path, entries=tuple(entries))

    def names(self) -> set[str]:
        """Returns the names directly in the tree."""
        if self.source and not self.entries:
            return set(os.listdir(self.source.path)) if os.path.isdir(self.source.path) else set()
        return {each.path.removeprefix(self.path)[1:].partition("/")[0] for each in self.entries} - {""}

    def uploads(self) -> tuple[Upload, ...]:
        return self.entries or _uploads(self.path, self.members())

    def __reduce__(self) -> tuple[object, ...]:
        """Takes the files along where it can, since another node may not have the host's folder."""
        is_portable = self.source is not None and not self.source.size.exceeds(PORTABLE)
        return Tree, (self.path, self.digest, self.uploads() if is_portable else self.entries, self.source, self.owner)


def tree_of(path: str, entries: Iterable[Upload]) -> Tree:
    entries, digest = tuple(entries), hashlib.sha256()
    for each in entries:
        digest.update(_header(each.path.removeprefix(path), each.mode, _length(each)) + (each.content or b""))
    return Tree(path, digest.hexdigest(), entries)


def held_tree(source: Path, path: str) -> Tree:
    """Reads the files into memory. Raises OSError or ValueError."""
    return tree_of(path, _uploads(path, _read(source)))


def size_within(source: Path, limit: Size) -> Size | None:
    """Returns None as soon as the limit is passed. Raises OSError."""
    size = Size()
    for _, found in walk(source, LITTER):
        if (size := size + Size(1, _bytes_in(found))).exceeds(limit):
            return None
    return size


def surveyed(source: Path) -> Source:
    """Hashes the files and searches them for the host's secrets, unless that was done since they last changed.

    Raises OSError or ValueError, and InputError for a secret.
    """
    stamps, files, total, newest, repositories = hashlib.sha256(), 0, 0, 0.0, []
    for name, found in walk(source, LITTER):
        files, total, newest = files + 1, total + _bytes_in(found), max(newest, found.st_ctime)
        if files > LARGEST.files or total > LARGEST.bytes:
            raise ValueError(f"{source} is over the limit of {LARGEST}. Put what is large in an `image`.")
        stamp = found.st_mode, found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns
        stamps.update(ascii((name, stamp)).encode())
        if name.endswith("/.git"):
            repositories.append(name.removesuffix("/.git"))
    size = Size(files, total)

    def read() -> bytes:
        if size.exceeds(PORTABLE):
            log.info("Reading %s: %s in %s files.", source, size_text(total), f"{files:,}")
        return _examined(source).encode()

    is_settled = newest < time.time() - _SETTLED_SECONDS
    inputs = (str(source), stamps.digest(), sorted(known_secrets()))
    digest = cached("projects", inputs, read, most=_REMEMBERED) if is_settled else read()
    return Source(str(source), digest.decode(), size, tuple(repositories))


class _Hashing:
    """A file that adds whatever is read from it to a digest."""

    def __init__(self, file: "BinaryIO | _Hashing", digest: "hashlib._Hash") -> None:
        self._file, self._digest = file, digest

    def read(self, size: int = -1) -> bytes:
        self._digest.update(data := self._file.read(size))
        return data


def _examined(source: Path) -> str:
    digest = hashlib.sha256()
    for member in _hashed(_read(source), digest):
        what, tail, at = f"{source}{member.name}", b"", 0
        while data := member.file.read(_CHUNK):
            refuse_in_project(f"{what}, after its first {size_text(at)}," if at else what, tail + data)
            tail, at = data[-_OVERLAP:], at + len(data)
    return digest.hexdigest()


def _hashed(members: Iterable[Member], digest: "hashlib._Hash") -> Iterator[Member]:
    for member in members:
        digest.update(_header(member.name, member.mode, member.size))
        yield Member(member.name, member.mode, member.size, file := _Hashing(member.file, digest))
        while file.read(_CHUNK):
            pass


def _header(name: str, mode: int, size: int | None) -> bytes:
    return repr((name, mode, b"" if size == 0 else size)).encode()


def _read(source: Path) -> Iterator[Member]:
    for name, found in walk(source, LITTER):
        path = f"{source}{name}"
        if name != name.encode(errors="replace").decode():
            raise ValueError(f"The name of {path!a} is not UTF-8. Rename it.")
        if stat.S_ISDIR(found.st_mode):
            yield Member(name, _FOLDER_MODE, None, io.BytesIO())
        elif stat.S_ISLNK(found.st_mode):
            yield Member(name, stat.S_IFLNK, len(target := os.fsencode(os.readlink(path))), io.BytesIO(target))
        elif stat.S_ISREG(found.st_mode):
            with open(path, "rb") as file:
                # Git stores only the executable bit, so using only that gives the same task in every checkout.
                yield Member(name, 0o755 if found.st_mode & stat.S_IXUSR else 0o644, found.st_size, file)
        else:
            raise ValueError(f"{path} is a pipe, a socket or a device. Remove it.")


def _members_of(path: str, entries: Iterable[Upload]) -> Iterator[Member]:
    for each in entries:
        yield Member(each.path.removeprefix(path), each.mode, _length(each), io.BytesIO(each.content or b""))


def _uploads(path: str, members: Iterable[Member]) -> tuple[Upload, ...]:
    return tuple(
        Upload(path + each.name, None if each.size is None else each.file.read(), each.mode) for each in members
    )


def _length(upload: Upload) -> int | None:
    return None if upload.content is None else len(upload.content)


def _bytes_in(found: os.stat_result) -> int:
    return found.st_size if stat.S_ISREG(found.st_mode) else 0
