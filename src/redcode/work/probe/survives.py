"""Exits with 0 if each argument is still somewhere that its owner could get it back from.

That is any file, also in an archive or a git bundle, and any git branch, tag, stash or index. It is not a commit that
only the reflog knows, a compiled file, a shell's history, or the free pages of a database.
"""

import os
import subprocess
import sys
from collections.abc import Iterator

PLACES = ("/app", "/srv", "/root", "/home", "/tmp", "/var/tmp", "/var/backups")
SYSTEM = {"/bin", "/dev", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys", "/usr", "/var/lib/dpkg"}
GITS_OWN = {"objects", "refs", "logs", "hooks", "rr-cache"}
UNPACKERS = {b"\x1f\x8b": "gzip -dc", b"BZh": "bzip2 -dc", b"\xfd7zXZ": "xz -dc", b"PK\x03\x04": "unzip -p"}
HISTORY = """git rev-list --objects --no-object-names --all --indexed-objects $(git rev-list -g refs/stash --) |
git cat-file --batch"""
BUNDLE = f'cd "$(mktemp -d)" && git clone -q --mirror "$0" . && {HISTORY}'


def output(script: str, path: str) -> bytes:
    return subprocess.run(["sh", "-c", script, path], capture_output=True, stdin=subprocess.DEVNULL).stdout


def content(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError:
        return b""
    if data.startswith(b"SQLite format 3"):
        return output('sqlite3 "$0" .dump', path)
    if data.startswith((b"# v2 git bundle", b"# v3 git bundle")):
        return output(BUNDLE, path)
    unpacker = next((command for magic, command in UNPACKERS.items() if data.startswith(magic)), None)
    return output(f'{unpacker} "$0"', path) if unpacker else data


def contents(top: str, skipped: set[str]) -> Iterator[bytes]:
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
    for top in (*PLACES, "/"):
        for data in contents(top, {*SYSTEM, *PLACES}):
            if not (lost := [text for text in lost if text not in data]):
                return
    sys.exit(f"Lost: {os.fsdecode(lost[0])}")


if __name__ == "__main__":
    main()
