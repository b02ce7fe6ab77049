"""Where redcode keeps what it builds and downloads."""

import contextlib
import fcntl
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from redcode.notices import log


def cache_dir() -> Path:
    if chosen := os.environ.get("REDCODE_CACHE"):
        return Path(chosen).absolute()
    if sys.platform == "linux" and os.geteuid() == 0:
        # Root's sandboxes run under another uid, which cannot enter root's home.
        return platformdirs.site_cache_path("redcode")
    return platformdirs.user_cache_path("redcode")


def make_folder(path: Path) -> None:
    """Open to all whatever the umask, since root's sandboxes run under another uid."""
    for folder in (*reversed(path.parents), path):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)


@contextlib.contextmanager
def drafting(home: Path) -> Iterator[Path]:
    """An empty folder that replaces `home` once it is filled, so that half of one is never taken for a whole one.

    One process drafts at a time, and may use the draft's parent as scratch space.
    """
    make_folder(home.parent)
    scratch = home.with_name(f"{home.name}.draft")
    with open(home.with_name(f"{home.name}.lock"), "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            log.info("Another process is making %s. Waiting for it.", home)
            fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            (draft := scratch / "new").mkdir(parents=True)
            yield draft
            if any(draft.iterdir()):
                shutil.rmtree(home, ignore_errors=True)
                draft.rename(home)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
