"""Reads text files: the user's, in any Unicode encoding, and our own."""

import functools
import io
import json
import re
import tomllib
from importlib import resources
from pathlib import Path
from typing import Any

from redcode.errors import InputError

MAX_BYTES = 16 * 1024 * 1024
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]{0,99}"|'[^'\n]{0,99}')[ \t]*+){100}""")


def read_text(path: Path, what: str) -> str:
    """Reads UTF-8, UTF-16 or UTF-32, and converts line endings to line feeds. `what` names the file in errors."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"The {what} {path} is over the limit of {MAX_BYTES // 2**20} MiB. Split it.")
    encoding = json.detect_encoding(data)
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read().lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = io.TextIOWrapper(io.BytesIO(error.object[: error.start]), encoding, "replace").read().count("\n") + 1
        name = encoding.upper()[:6].rstrip("-")
        raise InputError(f"The {what} {path} is not {name} text at line {line}. Save it as UTF-8.") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"The {what} {path} has a NUL byte at line {line}, so it is not text. Save it as UTF-8.")
    return text


@functools.cache
def packaged(path: str) -> str:
    """Returns the text of one of redcode's own files, by its path in the package."""
    return resources.files("redcode").joinpath(path).read_text(encoding="utf-8")


def parse_toml(text: str, what: str) -> dict[str, Any]:
    """Raises InputError with a message that starts with `what`."""
    try:
        # The parser takes quadratic time over a key of many parts.
        if _LONG_KEY.search(text):
            raise RecursionError
        data = tomllib.loads(text)
        # A value that makes `repr` fail would crash a later error message, so it is refused now.
        repr(data)
        return data
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{what} is not valid TOML: {error}.") from error
    except (ValueError, RecursionError) as error:
        cause = "is nested too deeply" if isinstance(error, RecursionError) else "holds an absurdly long number"
        raise InputError(f"{what} is not valid TOML: it {cause}.") from None
