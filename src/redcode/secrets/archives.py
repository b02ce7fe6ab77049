"""Unpacks the compressed streams in hostile data, wherever they start and even if they are cut short."""

import bz2
import lzma
import re
import struct
import zlib
from collections.abc import Iterator
from typing import Protocol

_MIB = 1024 * 1024
_MAX_STREAM = 16 * _MIB
_MAX_WORK = 48 * _MIB
_MAX_DICTIONARY = 80 * _MIB
"""`xz -9` needs 65 MiB."""
_READ, _WRITE = 4096, 65536
_START = re.compile(rb"\x1f\x8b\x08|\x78[\x01\x5e\x9c\xda]|BZh[1-9]1AY&SY|\xfd7zXZ\0|PK\x03\x04")
_ZIP_HEADER = struct.Struct("<8xH16xHH")
_ZIP_DEFLATE, _ZIP_LZMA = 8, 14


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...

    def decompress(self, data: bytes, /, max_length: int) -> bytes: ...


class Unpacker:
    """Everything that one unpacker reads and writes counts against one budget, which also bounds nested bombs."""

    def __init__(self) -> None:
        self._left = _MAX_WORK

    def streams(self, data: bytes) -> Iterator[bytes]:
        """The contents of each gzip, zlib, bzip2 and xz stream, and of each compressed member of a zip file."""
        for found in _START.finditer(data):
            if self._left <= 0:
                return
            self._left -= _READ
            at = found.start()
            match found[0][:1]:
                case b"P":
                    yield self._zip_member(data, at)
                case b"B":
                    # bzip2 sorts a block of up to 900 kB before it writes anything.
                    self._left -= _MIB // 4
                    yield self._drain(bz2.BZ2Decompressor(), data, at)
                case b"\xfd":
                    yield self._drain(lzma.LZMADecompressor(memlimit=_MAX_DICTIONARY), data, at)
                case _:
                    yield self._drain(zlib.decompressobj(wbits=47), data, at)

    def _zip_member(self, data: bytes, at: int) -> bytes:
        """`zipfile` would need the end of the archive. Stored and bzip2 members need no handling here."""
        if at + _ZIP_HEADER.size > len(data):
            return b""
        method, name, extra = _ZIP_HEADER.unpack_from(data, at)
        at += _ZIP_HEADER.size + name + extra
        if method == _ZIP_DEFLATE:
            return self._drain(zlib.decompressobj(wbits=-15), data, at)
        if method == _ZIP_LZMA:
            # Skips a version and a length. The next five bytes are the header of a .lzma file, without its size.
            header = data[at + 4 : at + 9] + b"\xff" * 8
            return self._drain(lzma.LZMADecompressor(lzma.FORMAT_ALONE, _MAX_DICTIONARY), data, at + 9, header)
        return b""

    def _drain(self, decompressor: _Decompressor, data: bytes, at: int, pending: bytes = b"") -> bytes:
        """Decompresses in small steps, so that the output before an error is kept and counts against the budget."""
        contents = bytearray()
        hungry = True
        while not decompressor.eof and self._left > 0 and len(contents) < _MAX_STREAM:
            if hungry:
                if at >= len(data):
                    break
                pending += data[at : at + _READ]
                at += _READ
            try:
                piece = decompressor.decompress(pending, _WRITE)
            except (zlib.error, lzma.LZMAError, OSError):
                self._left -= _READ
                break
            self._left -= len(pending) + len(piece)
            contents += piece
            # zlib hands back the input that it had no room for. The others keep it.
            pending = getattr(decompressor, "unconsumed_tail", b"")
            hungry = len(piece) < _WRITE
        return bytes(contents)
