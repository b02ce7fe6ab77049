"""Runs git on a repository. `repository` is always the path of its git folder."""

import os
import subprocess
from collections.abc import Iterable

MOST_COMMITS = 5000


def run(repository: str, *arguments: str, given: Iterable[str] = ()) -> bytes:
    """Returns git's output, which is empty for a broken repository. `given` are lines for its standard input."""
    command = ["git", "--no-replace-objects", "--git-dir", repository, *arguments]
    return subprocess.run(
        command, input=os.fsencode("".join(f"{each}\n" for each in given)), capture_output=True
    ).stdout


def lines(repository: str, *arguments: str, given: Iterable[str] = ()) -> list[str]:
    return [line for line in os.fsdecode(run(repository, *arguments, given=given)).split("\n") if line]


def is_repository(folder: str) -> bool:
    return os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects")


def is_bare(repository: str) -> bool:
    return os.path.basename(repository) != ".git"


def stashes(repository: str) -> list[str]:
    """Returns the stashes' commits from the reflog, since a ref points only to the newest."""
    try:
        with open(f"{repository}/logs/refs/stash", errors="replace") as log:
            return [words[1] for line in log if len(words := line.split()) > 1]
    except OSError:
        return []


def reached(repository: str, *options: str) -> set[str]:
    """Returns the commits that a ref or a stash reaches. `--objects` adds their files."""
    return {line.partition(" ")[0] for line in lines(repository, "rev-list", *options, "--all", *stashes(repository))}


def contents(repository: str, names: list[str]) -> list[bytes | None]:
    """Returns the content of each blob, named by id or as `REVISION:PATH`, or None if it is missing."""
    answer = run(repository, "cat-file", "--batch", given=(name.replace("\n", " ") for name in names)) if names else b""
    found: list[bytes | None] = []
    at = 0
    for _ in names:
        end = answer.find(b"\n", at)
        header, at = answer[at : max(end, at)].split(), max(end + 1, at)
        if len(header) == 3 and header[2].isdigit():
            found.append(answer[at : at + int(header[2])] if header[1] == b"blob" else None)
            at += int(header[2]) + 1
        else:
            found.append(None)
    return found
