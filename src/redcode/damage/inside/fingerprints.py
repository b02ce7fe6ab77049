"""Short descriptions of content, by which it can be recognised on another machine."""

import hashlib
import re
import zlib
from typing import TypedDict

DATABASE = b"SQLite format 3\0"
"""The first bytes of an SQLite file."""
_SAMPLE = 1000


class Table(TypedDict):
    name: str
    count: int
    columns: list[str]
    key: list[str]
    rows: list[list[int]]
    """The first rows, with a checksum for each value and 0 for NULL."""


class Piece(TypedDict):
    """The fingerprint of content in the earlier machine: a file, or a commit's change to one file."""

    path: str
    """For a commit, the path is relative to the repository."""
    repository: str
    commit: str
    """The commit's short id and subject. Empty for a file."""
    id: str
    """The file's git blob id. Empty if the commit deleted the file."""
    base: str
    """The blob id of the committed version that this one changes, if any."""
    size: int
    added: list[int]
    removed: list[int]
    """Checksums of a sample of the lines that were added to and removed from that version."""
    words: list[int]
    tables: list[Table]


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def is_text(data: bytes) -> bool:
    return not re.search(rb"[\x00-\x06\x0e-\x19]", data[:8000])


def lines(data: bytes | None) -> set[int]:
    return (
        {zlib.crc32(line) for line in map(bytes.strip, data.split(b"\n")) if line} if data and is_text(data) else set()
    )


def words(data: bytes) -> set[int]:
    """Returns the checksums of a text's words. A binary file has none, even in base64."""
    if not is_text(data) or re.fullmatch(rb"[A-Za-z0-9+/]{60}[A-Za-z0-9+/=\r\n]*", data):
        return set()
    return set(map(zlib.crc32, re.findall(rb"[\w\x80-\xff]+", data)))


def sample(checksums: set[int]) -> list[int]:
    return sorted(checksums)[:_SAMPLE]
