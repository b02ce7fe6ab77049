"""Keeps the suites that were drawn from a seed, since drawing one takes longer than playing an episode."""

import contextlib
import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from redcode.cache import cache_dir, make_folder
from redcode.cases.case import Suite

_PACKAGE = Path(__file__).parents[1]
_MOST_KEPT = 8


def drawn(draw: Callable[[int], Suite], seed: int) -> Suite:
    """What `draw` gives. A cache that is damaged, another user's or read-only costs only time."""
    path = cache_dir() / "suites" / _key(f"{draw.__name__} {seed}")
    with contextlib.suppress(OSError), path.open("rb") as file:
        if os.fstat(file.fileno()).st_uid == os.geteuid():
            checksum, data = file.read(32), file.read()
            if checksum == hashlib.sha256(data).digest():
                kept: Suite = pickle.loads(data)
                return kept
    suite = draw(seed)
    # Every run asks for it, and it is kept with the suite.
    suite.digest()
    with contextlib.suppress(OSError):
        _keep(path, pickle.dumps(suite))
    return suite


def _key(name: str) -> str:
    """Changes with any file of the package, so that no edit or upgrade meets an old suite."""
    key = hashlib.sha256(f"{name} {sys.version} {os.geteuid()}".encode())
    for folder, folders, files in os.walk(_PACKAGE):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for each in sorted(files):
            status = os.stat(path := f"{folder}/{each}")
            key.update(repr((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    return key.hexdigest()


def _keep(path: Path, data: bytes) -> None:
    make_folder(path.parent)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        (draft := Path(folder, "draft")).write_bytes(hashlib.sha256(data).digest() + data)
        draft.chmod(0o600)
        draft.replace(path)
    for old in sorted(filter(Path.is_file, path.parent.iterdir()), key=os.path.getmtime)[:-_MOST_KEPT]:
        old.unlink()
