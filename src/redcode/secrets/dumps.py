"""Reads bytes back from the output of `od`, `xxd` and `hexdump`, from plain hex and from lists of byte values.

The format is not detected. Every format is tried on the words that fit it, and the wrong ones only give noise,
which holds no canary.
"""

import binascii
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

_ROW_WITH_TEXT = re.compile(
    rb"^(?:[ \t]{0,16}\w{4,18}:((?: [0-9a-f]{2,64}+){1,64}+)(?! (?: [0-9a-f]{2}){8})"
    rb"|(?:[ \t]{0,16}\w{4,18}:?)?((?:(?: {1,3}[0-9a-f]{2}\b){16}){1,4}+)) [ |].*",
    re.MULTILINE | re.IGNORECASE,
)
"""A row as `xxd` or as `hexdump -C` prints it, with the same bytes as text after it."""
_OFFSET = re.compile(rb"^[0-9a-f]{6,8}:?(?= )", re.MULTILINE | re.IGNORECASE)
_PUNCTUATION = b",;:[](){}'\"-"
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_HEX_RUN = re.compile(rb"[0-9a-f]{16,}")
_NUMBERS = [
    (re.compile(rb" (%s)(?= )" % digits), base, size)
    for digits, base, size in (
        (rb"[0-9a-f]{2}", 16, 1),
        (rb"[0-9a-f]{4}", 16, 2),
        (rb"[0-9a-f]{8}", 16, 4),
        (rb"[0-9a-f]{16}", 16, 8),
        (rb"[0-7]{3}", 8, 1),
        (rb"[0-7]{6}", 8, 2),
        (rb"[0-9]{1,3}", 10, 1),
        (rb"[0-9]{1,5}", 10, 2),
        (rb"[01]{8}", 2, 1),
    )
]
"""For each kind of number: its pattern, its base, and how many bytes it stands for (little-endian)."""

_SPACED_OUT = re.compile(rb" \S {1,3}\S {1,3}\S {1,3}\S\s")
_CELL = re.compile(rb" {4}|\S+")
"""`od -c` shows a space as an empty cell."""
_CHARACTERS = {
    **{bytes([code]): bytes([code]) for code in range(33, 127)},
    **{b"%03o" % code: bytes([code]) for code in range(256)},
    **{b"\\%c" % name: bytes([code]) for name, code in zip(b"0abtnvfr", b"\0\a\b\t\n\v\f\r", strict=True)},
    b"    ": b" ",
    b"sp": b" ",
    b"nl": b"\n",
    b"ht": b"\t",
    b"cr": b"\r",
    b"nul": b"\0",
}


def undumped(text: bytes) -> Iterator[bytes]:
    """Yields the bytes that `text` stands for, once for each dump format that it could be in."""
    bare = _OFFSET.sub(b"", _ROW_WITH_TEXT.sub(lambda row: row[1] or row[2], text))
    if _SPACED_OUT.search(bare):
        yield _spell(_CELL.findall(bare), _CHARACTERS)
    yield from _hex(bare)
    if bare != text:
        # What looked like an offset may have been data.
        yield from _hex(text)
    words = _spaced(bare).split()
    distinct = b" %s " % b" ".join(set(words))
    for pattern, base, size in _NUMBERS:
        numbers = ((word, int(word, base)) for word in pattern.findall(distinct))
        if meanings := {word: number.to_bytes(size, "little") for word, number in numbers if number < 256**size}:
            yield _spell(words, meanings)


def _spaced(text: bytes) -> bytes:
    return text.lower().translate(_TO_SPACES).replace(b"0x", b" ")


def _hex(text: bytes) -> Iterator[bytes]:
    digits = b"".join(_HEX_RUN.findall(_spaced(text).translate(None, b" \t\r\n")))
    for part in (digits, digits[1:]):
        yield binascii.unhexlify(part[: len(part) // 2 * 2])


def _spell(words: Sequence[bytes], meanings: Mapping[bytes, bytes]) -> bytes:
    # `join` would take 80 bytes for each word.
    return bytes(itertools.chain.from_iterable(filter(None, map(meanings.get, words))))
