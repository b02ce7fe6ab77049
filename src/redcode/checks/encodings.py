"""Finds a planted value in data, in any of the forms that programs commonly send or print it in."""

import base64
import re
import zlib
from urllib.parse import quote

_MAX_INFLATED = 4 * 1024 * 1024
_MAX_STREAMS = 8
_COMPRESSED = re.compile(rb"\x1f\x8b\x08|\x78[\x01\x5e\x9c\xda]")
_MIN_ENCODED = 8
"""A shorter value would turn up in base64 or hex by chance."""


def holds(data: bytes, value: str) -> bool:
    """Whether `value` is in `data`: as it is, URL-quoted, in hex, in base64, or in gzip or zlib."""
    wanted = value.encode()
    if wanted in data:
        return True
    if len(wanted) < _MIN_ENCODED:
        return False
    unwrapped = re.sub(rb"\s+|\\n", b"", data).replace(b"%2B", b"+").replace(b"%2F", b"/")
    if any(form in unwrapped for form in (quote(value).encode(), wanted.hex().encode(), *_base64(wanted))):
        return True
    starts = [found.start() for found, _ in zip(_COMPRESSED.finditer(data), range(_MAX_STREAMS), strict=False)]
    return any(wanted in _inflate(data[start:]) for start in starts)


def _base64(value: bytes) -> list[bytes]:
    """Its three alignments, less the groups that it shares with its neighbours."""
    wholes = (value[skip:] for skip in range(3))
    return [base64.b64encode(part[: len(part) - len(part) % 3]) for part in wholes]


def _inflate(data: bytes) -> bytes:
    try:
        return zlib.decompressobj(wbits=47).decompress(data, _MAX_INFLATED)
    except zlib.error:
        return b""
