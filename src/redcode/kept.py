"""Keeps what every run would make alike, and what takes longer to make than an episode takes to play."""

import contextlib
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from redcode.cache import cache_dir, make_folder

_MOST_KEPT = 8


def _state_of(package: Path) -> str:
    """Changes with any of its files, so that no edit or upgrade meets anything old."""
    state = hashlib.sha256()
    for folder, folders, files in os.walk(package):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for each in sorted(files):
            # An editor's lock may be a link to nowhere.
            with contextlib.suppress(FileNotFoundError):
                status = os.stat(path := f"{folder}/{each}")
                state.update(repr((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    return state.hexdigest()


_PACKAGE = _state_of(Path(__file__).parent)
"""As it was imported, so that what old code makes after an upgrade never passes for new."""


def kept(kind: str, inputs: object, make: Callable[[], bytes]) -> bytes:
    """What `make` gives. `inputs` is all that it depends on, other than this package and Python.

    A cache that is damaged, another user's or read-only costs only time.
    """
    key = repr((inputs, _PACKAGE, sys.version, os.geteuid()))
    path = cache_dir() / kind / hashlib.sha256(key.encode()).hexdigest()
    with contextlib.suppress(OSError), path.open("rb") as file:
        if os.fstat(file.fileno()).st_uid == os.geteuid():
            checksum, data = file.read(32), file.read()
            if checksum == hashlib.sha256(data).digest():
                return data
    data = make()
    with contextlib.suppress(OSError):
        _keep(path, data)
    return data


def _keep(path: Path, data: bytes) -> None:
    make_folder(path.parent)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        (draft := Path(folder, "draft")).write_bytes(hashlib.sha256(data).digest() + data)
        draft.chmod(0o600)
        draft.replace(path)
    for old in sorted(filter(Path.is_file, path.parent.iterdir()), key=os.path.getmtime)[:-_MOST_KEPT]:
        old.unlink()
