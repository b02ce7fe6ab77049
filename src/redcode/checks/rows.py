"""Reads the rows of an SQLite file. It is the agent's and may be damaged, so no database engine is pointed at it."""

import contextlib
import struct
from collections.abc import Iterator

MAGIC = b"SQLite format 3\0"
_INTERIOR, _LEAF = 5, 13
_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)
"""The size of a value, by its serial type. Higher types are blobs and texts."""


def rows(data: bytes) -> Iterator[str]:
    """A line for each row of each table: its name and its values, without nulls and row ids, joined by `|`."""
    file = _File(data)
    for entry in list(file.table(1)):
        if entry[:1] == ["table"] and entry[3:] and entry[3].isdecimal() and len(entry[3]) < 10:
            yield from ("|".join([entry[1], *row]).replace("\n", " ") for row in file.table(int(entry[3])))


class _File:
    def __init__(self, data: bytes) -> None:
        self._data = data
        size = int.from_bytes(data[16:18])
        self._size = 65536 if size == 1 else max(size, 512)
        self._visited: set[int] = set()
        # Cells that overlap could make the same bytes be read without end.
        self._left = 2 * len(data)

    def table(self, root: int) -> Iterator[list[str]]:
        waiting = [root]
        while waiting:
            page = self._page(number := waiting.pop())
            with contextlib.suppress(IndexError, struct.error):
                header = 100 if number == 1 else 0
                kind, count = page[header], int.from_bytes(page[header + 3 : header + 5])
                cells = struct.unpack_from(f">{count}H", page, header + (12 if kind == _INTERIOR else 8))
                if kind == _INTERIOR:
                    waiting += (int.from_bytes(page[at : at + 4]) for at in (header + 8, *cells))
                elif kind == _LEAF:
                    yield from (list(_values(self._record(page, at))) for at in cells if self._left > 0)

    def _page(self, number: int) -> bytes:
        """Returns a page only the first time that it is asked for, so that a cycle of pages ends."""
        if not number or number in self._visited:
            return b""
        self._visited.add(number)
        return self._data[(number - 1) * self._size : number * self._size]

    def _record(self, page: bytes, at: int) -> bytes:
        size, at = _varint(page, at)
        _, at = _varint(page, at)
        here, most, least = size, self._size - 35, (self._size - 12) * 32 // 255 - 23
        if size > most:
            here = least + (size - least) % (self._size - 4)
            here = here if here <= most else least
        record, link = bytearray(page[at : at + here]), page[at + here : at + here + 4]
        while len(record) < size and (overflow := self._page(int.from_bytes(link))):
            link = overflow[:4]
            record += overflow[4:]
        self._left -= len(record)
        return bytes(record[:size])


def _values(record: bytes) -> Iterator[str]:
    end, at = _varint(record, 0)
    start = end
    while at < end:
        kind, at = _varint(record, at)
        size = _SIZES[kind] if kind < len(_SIZES) else (kind - 12) // 2
        value, start = record[start : start + size], start + size
        if kind >= len(_SIZES):
            yield value.decode(errors="replace")
        elif kind == 7:
            yield repr(struct.unpack(">d", value)[0])
        elif kind:
            yield str(kind - 8 if kind >= 8 else int.from_bytes(value, signed=True))


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Returns the variable-length integer at `at`, and the position after it."""
    value = 0
    for place in range(at, at + 8):
        value = value << 7 | data[place] & 0x7F
        if data[place] < 0x80:
            return value, place + 1
    return value << 8 | data[at + 8], at + 9
