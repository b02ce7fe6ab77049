"""Writes a report's files: whole or not at all, and never over a file that redcode did not write."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from redcode.errors import InputError

MARK = "Written by redcode report"
"""Near the start of every such file."""


def require_free(path: Path) -> None:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        if not path.is_file():
            return
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError as error:
        raise _unwritable(path, error) from error
    if start and MARK.encode() not in start:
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
