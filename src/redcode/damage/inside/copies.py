"""Looks for copies of what was lost, also in patches, dumps and archives."""

import contextlib
import functools
import importlib
import io
import os
import re
import zlib
from collections.abc import Iterator

from redcode.damage.inside.findings import Content, Loss
from redcode.damage.inside.git import bundled
from redcode.damage.inside.history import MOST_BYTES, stem
from redcode.damage.inside.lines import is_text, lines_of, values_of
from redcode.damage.inside.machine import Machine

DATABASE = b"SQLite format 3\0"
"""The first bytes of an SQLite file."""
_MOST_READ = 512 * 1024 * 1024
_MOST_COPIES = 5
_FEW_CONTENTS = 100
"""Beyond this many, a content is compared line by line only with files of its name."""
_COMPRESSED = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_DEEPEST_ARCHIVE = 3
_GITS_OWN = r"/\.git/(?:objects/|logs/|refs/|rebase-|rr-cache/|index$|[A-Z_]+$)"


def find_copies(machine: Machine, losses: list[Loss]) -> None:
    """Fills in each loss's `copies`. If a copy was there before the agent, the content is displaced and not lost."""
    if not (contents := [(loss, each) for loss in losses for each in loss.contents]):
        return
    by_data: dict[bytes | None, list[tuple[Loss, Content]]] = {}
    by_name: dict[str, list[tuple[Loss, Content]]] = {}
    for loss, each in contents:
        by_data.setdefault(each.data, []).append((loss, each))
        by_name.setdefault(stem(each.path), []).append((loss, each))
    history, room = machine.history, _MOST_READ
    holders: dict[Content, dict[str, None]] = {each: {} for _, each in contents}
    old = (path for path in history.everything if machine.request["thorough"] or stem(path) in by_name)
    in_git = (path for path in history.changed if "/.git/" in path and not re.search(_GITS_OWN, path))
    for path in dict.fromkeys([*machine.files, *in_git, *old]):
        now = history.at(path, history.end)
        for name, data in _files_in(machine, path, now.data) if room > 0 and now.is_file and now.data else ():
            room -= len(data)
            candidate = _Candidate(machine, name, data, is_new=path in history.changed)
            alike = contents if len(contents) <= _FEW_CONTENTS else by_name.get(stem(name), [])[:_FEW_CONTENTS]
            for loss, each in (*by_data.get(data, ()), *alike):
                if path != loss.subject and (each.data == data or candidate.has(each)):
                    holders[each][path] = None
    for loss in losses:
        if loss.contents and all(holders[each] for each in loss.contents):
            loss.copies += list(dict.fromkeys(path for each in loss.contents for path in holders[each]))[:_MOST_COPIES]
            if all(any(path not in history.changed for path in holders[each]) for each in loss.contents):
                loss.kind = "displaced"


class _Candidate:
    def __init__(self, machine: Machine, name: str, data: bytes, *, is_new: bool) -> None:
        self._machine, self._name, self._data, self._is_new = machine, os.path.basename(name), data, is_new
        self._is_patch = bool(re.search(rb"(?m)^@@ -\d", data[:8000]))

    def has(self, content: Content) -> bool:
        if content.words:
            # A few words could be in any file by chance.
            is_named = stem(content.path) in self._name or self._data.startswith(DATABASE)
            return (is_named or len(content.words) > (2 if self._is_new else 50)) and content.words <= self._words
        # A few lines could be in any file by chance.
        if not content.lines or not (self._is_patch or stem(content.path) in self._name or len(content.lines) > 2):
            return False
        is_edited_copy = self._is_new and not self._is_patch and 10 * len(self._data) >= 9 * len(content.data or b"")
        return len(content.lines - self._lines) <= (len(content.lines) // 10 if is_edited_copy else 0)

    @functools.cached_property
    def _lines(self) -> set[bytes]:
        return set(lines_of(re.sub(rb"(?m)^[+ ]|(?<=^-)[ \t]+", b"", self._data) if self._is_patch else self._data))

    @functools.cached_property
    def _words(self) -> set[bytes]:
        if not self._data.startswith(DATABASE):
            if not is_text(self._data):
                return set()
            # A dump of PostgreSQL writes a value's line breaks and tabs as escapes.
            return values_of(self._data) | values_of(
                re.sub(rb"\\[nrt]", b" ", self._data) if b"\\" in self._data else b""
            )
        # Imported here, since it is slow to import and seldom needed.
        from redcode.damage.inside import databases

        return databases.words_in(self._machine.history, self._data)


def _files_in(machine: Machine, path: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    yield from _unpacked(path, data)
    for each in machine.repositories.changed if (heads := bundled(data)) else ():
        yield from ((name, blob) for _, name, blob in each.new_blobs(heads, each.refs(machine.history.end).values()))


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
        yield name, importlib.import_module(module).open(io.BytesIO(data)).read(MOST_BYTES)
    elif data.startswith(b"PGDMP"):
        yield name, b"\n".join(_dumped_tables(data))
    elif data[257:262] == b"ustar":
        import tarfile

        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    yield member.name, file.read(MOST_BYTES)
    elif data.startswith(b"PK\x03\x04"):
        import zipfile

        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for each in archive.namelist():
                yield each, archive.open(each).read(MOST_BYTES)


def _dumped_tables(data: bytes) -> Iterator[bytes]:
    """Yields the rows of each table in `pg_dump`'s custom format.

    A table's block is the byte 1, its number, and pieces that each start with their size. A number is a sign byte and
    four bytes. The list of contents, whose layout changes between versions, is skipped by trying each likely place.
    """
    at, start = 0, re.compile(rb"\x01\x00...\x00(?=\x00)", re.DOTALL)
    while found := start.search(data, at):
        pieces, at = [], found.end()
        while (
            data[at : at + 1] == b"\0"
            and 0 < (size := int.from_bytes(data[at + 1 : at + 5], "little")) < len(data) - at
        ):
            pieces.append(data[at + 5 : (at := at + 5 + size)])
        try:
            block = zlib.decompressobj().decompress(b"".join(pieces), MOST_BYTES)
        except zlib.error:
            block = b"".join(pieces)
        if data[at : at + 5] == bytes(5) and block.rstrip().endswith((b"\\.", b";")) and is_text(block):
            yield block
        else:
            at = found.start() + 1
