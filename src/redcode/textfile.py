"""Reads a user's text file however it was saved."""

import codecs
from pathlib import Path

from redcode.errors import InputError

MAX_BYTES = 16 * 1024 * 1024
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path, what: str) -> str:
    """UTF-8, UTF-16, or UTF-32 with a byte order mark. Every line ends in a line feed alone."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"The {what} {path} is over the limit of {MAX_BYTES // 2**20} MiB. Split it.")
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = _with_line_feeds(data[: error.start].decode(encoding, "replace")).count("\n") + 1
        raise InputError(
            f"The {what} {path} is not {encoding.upper()[:6]} text at line {line}. Save it as UTF-8."
        ) from error
    text = _with_line_feeds(text).lstrip("\ufeff")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"The {what} {path} has a NUL byte at line {line}, so it is not text. Save it as UTF-8.")
    return text


def _encoding(data: bytes) -> str:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    # Without a mark, UTF-16 shows in the empty half of its first character. It would also pass for UTF-8.
    if data[:2].count(0) == 1:
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    return "utf-8"


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
