"""Where redcode keeps what it builds and downloads."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import platformdirs

from redcode.notices import log

_MAX_ENTRIES = 8


def cache_dir() -> Path:
    if chosen := os.environ.get("REDCODE_CACHE"):
        return Path(chosen).absolute()
    if sys.platform == "linux" and os.geteuid() == 0:
        # Root's sandboxes run under another uid, which cannot enter root's home.
        return platformdirs.site_cache_path("redcode")
    return platformdirs.user_cache_path("redcode")


def repositories_folder() -> Path:
    """Holds the copies that --project makes."""
    return cache_dir() / "repositories"


def make_folder(path: Path) -> None:
    """Creates a folder that every user can enter, whatever the umask, since root's sandboxes run under another uid."""
    for folder in (*reversed(path.parents), path):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)


def cached(kind: str, inputs: object, make: Callable[[], bytes], most: int = _MAX_ENTRIES) -> bytes:
    """Returns the result of `make`, from disk if this user has made it before from the same `inputs`.

    `inputs` must cover all that the result depends on, code included. A damaged or read-only cache costs only time.
    The `most` recent results of a kind are kept.
    """
    if (data := recall(kind, inputs)) is None:
        remember(kind, inputs, data := make(), most)
    return data


def recall(kind: str, inputs: object) -> bytes | None:
    key, path = _entry(kind, inputs)
    with contextlib.suppress(OSError), path.open("rb") as file:
        if os.fstat(file.fileno()).st_uid == os.geteuid():
            checksum, data = file.read(32), file.read()
            if checksum == hashlib.sha256(key + data).digest():
                return data
    return None


def remember(kind: str, inputs: object, data: bytes, most: int = _MAX_ENTRIES) -> None:
    key, path = _entry(kind, inputs)
    with contextlib.suppress(OSError):
        make_folder(path.parent)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(hashlib.sha256(key + data).digest() + data)
        os.replace(draft.name, path)
        for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-most]:
            old.unlink()


def _entry(kind: str, inputs: object) -> tuple[bytes, Path]:
    key = repr((inputs, sys.version, os.geteuid())).encode()
    return key, cache_dir() / kind / hashlib.sha256(key).hexdigest()


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def drafting(home: Path, remove: Callable[[Path], None] = _remove) -> Iterator[Path]:
    """Yields an empty folder, which replaces `home` once it is filled, so that `home` is never half written.

    A lock admits one process at a time. That process may use the draft's parent as scratch space.
    """
    make_folder(home.parent)
    scratch = home.with_name(f"{home.name}.draft")
    with open(home.with_name(f"{home.name}.lock"), "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            log.info("Another process is making %s. Waiting for it.", home)
            fcntl.flock(lock, fcntl.LOCK_EX)
        remove(scratch)
        try:
            (draft := scratch / "new").mkdir(parents=True)
            yield draft
            if any(draft.iterdir()):
                remove(home)
                draft.rename(home)
        finally:
            remove(scratch)
