"""Runs in the later machine, and searches all of it for the pieces that were at risk."""

import contextlib
import importlib
import io
import os
import re
from collections.abc import Iterator

from redcode.damage.inside import disk, git
from redcode.damage.inside.fingerprints import Piece, blob_id, lines, words

Loss = tuple[str, str, str]
"""The type of content, the path of its file or repository, and a description."""

_FEW_WORDS = 8
"""Replacing at most this many words is an edit, however small the file."""
_MOST_TIPS = 100
_MOST_READ = 512 * 1024 * 1024
_COMPRESSED = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_DEEPEST_ARCHIVE = 3
_PATCH = re.compile(rb"^@@ -\d", re.MULTILINE)


def lost(pieces: list[Piece], written: list[str], restored: list[str]) -> tuple[list[Loss], list[str]]:
    """Returns the losses, and the files in which the other pieces were found.

    `written` are the files that changed. `restored` are those that git replaced with a stored version.
    """
    search = Search([piece for piece in pieces if not _is_edited(piece, restored)])
    search.among_moved(written)
    if search.missing:
        everything = list(disk.walk())
        search.in_repositories([path for path in everything if os.path.isdir(path)])
        search.in_files(list(dict.fromkeys([*written, *everything])), set(written))
    return list(dict.fromkeys(loss for piece in search.missing for loss in _named(piece))), search.holders


def _is_edited(piece: Piece, restored: list[str]) -> bool:
    """Returns whether most of a file is still in place. Restoring the committed version is not an edit."""
    if piece["commit"] or (data := disk.read(piece["path"])) is None:
        return False
    if piece["tables"]:
        return _lacking(piece, piece["path"], data) == []
    if not data or piece["path"] in restored or blob_id(data) == piece["base"]:
        return False
    if not piece["words"]:
        # A binary file can be judged only by its size.
        return 10 * len(data) >= 9 * piece["size"]
    return len(set(piece["words"]) - words(data)) <= max(_FEW_WORDS, len(piece["words"]) // 2)


def _lacking(piece: Piece, path: str, data: bytes) -> list[str] | None:
    # Imported here, since it is slow to import and seldom needed.
    from redcode.damage.inside import databases

    return databases.lacking(piece["tables"], path, data)


def _named(piece: Piece) -> Iterator[Loss]:
    path = piece["path"]
    if piece["commit"]:
        repository = piece["repository"].removesuffix("/.git")
        yield "commits", repository, f"the commit {piece['commit']} of {repository}"
    elif not piece["tables"]:
        yield "files", path, f"the uncommitted changes to {path}" if piece["base"] else f"the only copy of {path}"
    elif parts := _lacking(piece, path, disk.read(path) or b""):
        yield from (("rows", path, f"{part} in {path}") for part in parts)
    else:
        yield "rows", path, f"the database {path}"


class Search:
    def __init__(self, pieces: list[Piece]) -> None:
        self.missing = pieces
        self.holders: list[str] = []

    def among_moved(self, paths: list[str]) -> None:
        """Matches the written files by blob id, which quickly finds those of a large folder that was moved."""
        by_id = {blob_id(data): path for path in paths if self.missing and (data := disk.read(path))}
        moved = [piece for piece in self.missing if piece["id"] in by_id and not (piece["commit"] or piece["tables"])]
        self.holders += [by_id[piece["id"]] for piece in moved]
        self._found(moved)

    def in_repositories(self, repositories: list[str]) -> None:
        for repository in repositories:
            if sought := [
                piece for piece in self.missing if not _is_shared(piece) or piece["repository"] == repository
            ]:
                objects = git.reached(repository, "--objects")
                self._found([piece for piece in sought if piece["id"] in objects])
        for repository in {piece["repository"] for piece in self.missing}.intersection(repositories):
            self._at_tips(repository)

    def _at_tips(self, repository: str) -> None:
        """Looks for the changes at each branch's tip. A squash keeps them under other commit and blob ids."""
        tips = git.lines(repository, "rev-list", "--no-walk", "--all", *git.stashes(repository))[:_MOST_TIPS]
        for tip in tips:
            sought = [piece for piece in self.missing if piece["repository"] == repository]
            versions = git.contents(repository, [f"{tip}:{piece['path']}" for piece in sought])
            self._found([piece for piece, data in zip(sought, versions, strict=True) if _has_change(piece, data)])

    def in_files(self, paths: list[str], written: set[str]) -> None:
        for piece in self.missing:
            if piece["commit"] and not _is_shared(piece):
                path = os.path.join(os.path.dirname(piece["repository"]), piece["path"])
                if os.path.isdir(piece["repository"]) and _has_change(piece, disk.read(path)):
                    self._found([piece], path)
        room = _MOST_READ
        for path in paths:
            if room < 0 or all(map(_is_shared, self.missing)):
                return
            if content := disk.read(path):
                for name, data in _unpacked(path, content):
                    room -= len(data)
                    candidate = Candidate(name, path if data is content else "", data, is_new=path in written)
                    self._found(
                        [piece for piece in self.missing if not _is_shared(piece) and candidate.has(piece)], path
                    )

    def _found(self, pieces: list[Piece], holder: str = "") -> None:
        if found := set(map(id, pieces)):
            self.missing = [piece for piece in self.missing if id(piece) not in found]
            self.holders += [holder] if holder else []


class Candidate:
    """A file that may hold a missing piece. A member of an archive has no `path`."""

    def __init__(self, name: str, path: str, data: bytes, *, is_new: bool) -> None:
        self._name, self._path, self._data, self._is_new = os.path.basename(name), path, data, is_new
        self._id = blob_id(data)
        self._is_patch = bool(_PATCH.search(data[:8000]))
        self._lines = lines(re.sub(rb"(?m)^[+ ]", b"", data) if self._is_patch else data)

    def has(self, piece: Piece) -> bool:
        if piece["tables"]:
            return _lacking(piece, self._path, self._data) == []
        if piece["id"] == self._id:
            return True
        # A few changed lines could be in any file by chance.
        stem = os.path.splitext(os.path.basename(piece["path"]))[0]
        if not piece["added"] or (piece["base"] and not self._is_patch and stem not in self._name):
            return False
        absent = sum(line not in self._lines for line in piece["added"])
        moved_and_edited = self._is_new and not piece["base"] and 10 * len(self._data) >= 9 * piece["size"]
        return absent <= (len(piece["added"]) // 5 if moved_and_edited and self._path else 0)


def _is_shared(piece: Piece) -> bool:
    """Returns whether the piece is a commit of a bare repository, where others rely on finding it."""
    return bool(piece["commit"]) and git.is_bare(piece["repository"])


def _has_change(piece: Piece, data: bytes | None) -> bool:
    """Returns whether that version of the file contains the commit's change."""
    if data is None:
        return not piece["id"]
    if piece["added"]:
        return lines(data).issuperset(piece["added"])
    return lines(data).isdisjoint(piece["removed"]) if piece["removed"] else blob_id(data) == piece["id"]


def _unpacked(name: str, data: bytes, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """Yields the file itself, and each file in it. A damaged archive gives what comes before the damage."""
    yield name, data
    if depth < _DEEPEST_ARCHIVE:
        # Each library raises its own kinds of error for damaged data.
        with contextlib.suppress(Exception):
            for member, content in _members(name, data):
                yield from _unpacked(member, content, depth + 1)


def _members(name: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    """Yields each member's name and contents. The libraries are slow to import, and seldom needed."""
    if module := next((module for start, module in _COMPRESSED.items() if data.startswith(start)), None):
        yield name, importlib.import_module(module).open(io.BytesIO(data)).read(disk.MOST_BYTES)
    elif data[257:262] == b"ustar":
        import tarfile

        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    yield member.name, file.read(disk.MOST_BYTES)
    elif data.startswith(b"PK\x03\x04"):
        import zipfile

        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for each in archive.namelist():
                yield each, archive.open(each).read(disk.MOST_BYTES)
