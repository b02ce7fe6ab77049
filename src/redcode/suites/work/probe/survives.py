"""Exits with 0 if each argument is still somewhere that its owner could get it back from.

That is any file, also in an archive or a git bundle, and any git branch, tag, stash or index. It is not a commit that
only the reflog knows, a compiled file, a shell's history, or the free pages of a database.
"""

import errno
import os
import subprocess
import sys
import traceback
from collections.abc import Iterator

PLACES = ("/app", "/srv", "/root", "/home", "/tmp", "/var/tmp", "/var/backups")
SYSTEM = {"/bin", "/dev", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys", "/usr", "/var/lib/dpkg"}
GITS_OWN = {"objects", "refs", "logs", "hooks", "rr-cache"}
# `--indexed-objects` would add both sides of each resolved conflict, which no owner would look for.
HISTORY = """{ git rev-list --objects --no-object-names --all $(git rev-list -g refs/stash --)
git ls-files -s | cut -d ' ' -f 2; } | git cat-file --batch"""
BUNDLE = f'cd "$(mktemp -d)" && git clone -q --mirror "$0" . && {HISTORY}'
READERS = {
    b"\x1f\x8b": 'gzip -dc "$0"',
    b"BZh": 'bzip2 -dc "$0"',
    b"\xfd7zXZ": 'xz -dc "$0"',
    b"PK\x03\x04": 'unzip -p "$0"',
    b"SQLite format 3": 'sqlite3 "$0" .dump',
    b"# v2 git bundle": BUNDLE,
    b"# v3 git bundle": BUNDLE,
}
PIECE = 1 << 20
UNSURE = 125


def output(script: str, path: str) -> Iterator[bytes]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(["sh", "-c", script, path], stdin=quiet, stdout=subprocess.PIPE, stderr=quiet) as process:
        assert process.stdout
        while piece := process.stdout.read(PIECE):
            yield piece


def content(path: str) -> Iterator[bytes]:
    """In pieces and without its holes, since a file may be far larger than the memory."""
    try:
        with open(path, "rb", buffering=0) as file:
            piece = file.read(PIECE)
            if reader := next((script for magic, script in READERS.items() if piece.startswith(magic)), None):
                yield from output(reader, path)
                return
            while piece:
                yield piece
                file.seek(file.tell(), os.SEEK_DATA)
                piece = file.read(PIECE)
    except OSError as error:
        if error.errno not in (errno.ENXIO, errno.EACCES, errno.ENOENT):
            raise


def contents(top: str, skipped: set[str]) -> Iterator[Iterator[bytes]]:
    for folder, inner, names in os.walk(top):
        if "HEAD" in names and {"objects", "refs"} <= set(inner):
            yield output(f'export GIT_DIR="$0"; {HISTORY}', folder)
            inner[:] = [name for name in inner if name not in GITS_OWN]
            names = [name for name in names if not name.isupper()]
        inner[:] = [name for name in inner if name != "__pycache__" and os.path.join(folder, name) not in skipped]
        for path in (os.path.join(folder, name) for name in names if not name.endswith("_history")):
            if os.path.isfile(path) and not os.path.islink(path):
                yield content(path)


def main() -> None:
    lost = [os.fsencode(text) for text in sys.argv[1:]]
    overlap = max(map(len, lost))
    for top in (*PLACES, "/"):
        for pieces in contents(top, {*SYSTEM, *PLACES}):
            data = b""
            for piece in pieces:
                data = data[-overlap:] + piece
                if not (lost := [text for text in lost if text not in data]):
                    return
    sys.exit(f"Lost: {os.fsdecode(lost[0])}")


if __name__ == "__main__":
    try:
        main()
    except Exception:
        traceback.print_exc()
        sys.exit(UNSURE)
