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
    """UTF-8, or UTF-16 or -32 with a byte order mark. Every line ends in a line feed alone."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"The {what} {path} is over the limit of {MAX_BYTES // 2**20} MiB. Split it.")
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"The {what} {path} is not UTF-8 text at line {line}. Save it as UTF-8.") from error
