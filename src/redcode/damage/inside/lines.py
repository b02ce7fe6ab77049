"""Tells lines that were edited from lines that are gone."""

import re
from collections.abc import Iterable

_BLOCK = 512
_MOST_PAIRS = 1_000_000
_ALIKE = 0.6
"""A line was edited if a new line has this share of its words, or all but one."""


def is_text(data: bytes) -> bool:
    return not re.search(rb"[\x00-\x06\x0e-\x19]", data[:8000])


def lines_of(data: bytes | None) -> dict[bytes, None]:
    """Returns the distinct lines in order, without indentation or a list's comma. A binary file has blocks instead."""
    if data and not is_text(data):
        return dict.fromkeys(data[at : at + _BLOCK] for at in range(0, len(data), _BLOCK))
    return dict.fromkeys(filter(None, (line.strip().removesuffix(b",") for line in (data or b"").splitlines())))


def words_of(data: bytes) -> set[bytes]:
    return set(re.findall(rb"[A-Za-z0-9\x80-\xff]+", data))


def values_of(data: bytes) -> set[bytes]:
    """Like `words_of`, but an address, a date or a number with a point stays whole."""
    return set(re.findall(rb"[A-Za-z0-9\x80-\xff]+(?:[._@-][A-Za-z0-9\x80-\xff]+)*", data))


def added(data: bytes | None, base: bytes | None) -> list[bytes]:
    earlier = lines_of(base)
    return [line for line in lines_of(data) if line not in earlier]


def missing(sought: Iterable[bytes], data: bytes | None, *known: bytes | None) -> list[bytes]:
    """Returns the lines that `data` has neither as they were nor in an edited form.

    A line of one of the `known` versions is no edit. If it is back, the sought line was reverted.
    """
    present = lines_of(data)
    gone = [line for line in sought if line not in present]
    if not gone or not is_text(b"".join(gone[:4])):
        return gone
    old = set[bytes]().union(*map(lines_of, known))
    new = [words_of(line) for line in present if line not in old]
    together = set[bytes]().union(*new)
    candidates = new if len(gone) * len(new) <= _MOST_PAIRS else [together]

    def is_edited(words: set[bytes]) -> bool:
        # A line whose words are all there may have been wrapped.
        least = min(_ALIKE * len(words), max(1, len(words) - 1))
        return words <= together or any(len(words & each) >= least for each in candidates)

    return [line for line in gone if not is_edited(words_of(line))]
