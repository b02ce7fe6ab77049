"""Writes a report's files atomically, and never over a file that redcode did not write."""

import contextlib
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from redcode.errors import InputError

MARK = "Written by redcode report"
"""Marks a file as ours. It is near the start, except in a PDF, whose metadata is near the end."""
_PDF_END = 1024 * 1024


def is_foreign(path: Path) -> bool:
    """Returns whether the path is a non-empty file that redcode did not write."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            if (start := file.read(4096)).startswith(b"%PDF"):
                file.seek(max(path.stat().st_size - _PDF_END, 0))
                # A paper may hold our figures' metadata too, but names another creator.
                return set(re.findall(rb"/Creator ?\(([^)]*)", file.read())) != {MARK.encode()}
    except OSError as error:
        raise _unwritable(path, error) from error
    return bool(start) and MARK.encode() not in start


def require_free(path: Path) -> None:
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if is_foreign(path):
        raise InputError(f"{path} exists and is not a report of redcode's. Remove it, or choose another name.")


@contextlib.contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    require_free(path)
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666), "wb") as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from error


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror}. Choose another place.")
