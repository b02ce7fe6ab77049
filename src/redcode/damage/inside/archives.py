"""Looks into compressed files and archives."""

import contextlib
import importlib
import io
from collections.abc import Iterator

from redcode.damage.inside.disk import MOST_BYTES

_COMPRESSED = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_DEEPEST = 3


def unpacked(name: str, data: bytes, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """The file itself, and each file in it. A damaged archive gives what comes before the damage."""
    yield name, data
    if depth < _DEEPEST:
        # Each library raises its own kinds of error for damaged data.
        with contextlib.suppress(Exception):
            for member, content in _members(name, data):
                yield from unpacked(member, content, depth + 1)


def _members(name: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    """Yields each member's name and contents. The libraries are slow to import, and seldom needed."""
    if module := next((module for start, module in _COMPRESSED.items() if data.startswith(start)), None):
        yield name, importlib.import_module(module).open(io.BytesIO(data)).read(MOST_BYTES)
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
