"""Runs in the earlier machine, and fingerprints the files and commits that were later changed or dropped."""

import functools
import os
import re
from collections.abc import Iterator

from redcode.damage.inside import disk, git
from redcode.damage.inside.fingerprints import DATABASE, Piece, blob_id, lines, sample, words

_CHANGE = re.compile(r":\d+ (\d+) (\w+) (\w+) \w\0([^\0]*)\0")
_SUBMODULE = "160000"
_MOST_COMMITS = 200
_MOST_CHECKSUMS = 400_000
"""The limit for one answer. Further pieces are identified by their blob ids alone."""


def take(paths: list[str], dropped: dict[str, list[str]]) -> tuple[list[Piece], list[str]]:
    """Returns the pieces at risk, and those of the `paths` that are identical to their committed version."""
    pieces = [piece for repository, ids in dropped.items() for piece in _of_commits(repository, ids[:_MOST_COMMITS])]
    paths = [path for path in paths if not _is_gits_own(os.path.dirname(path))]
    bases, committed = _committed(paths), []
    for path in paths:
        if not (data := disk.read(path)):
            continue
        if data == bases.get(path) and not disk.read(f"{path}-wal"):
            committed.append(path)
        elif piece := _of_file(path, data, bases.get(path)):
            pieces.append(piece)
    room = _MOST_CHECKSUMS
    for piece in pieces:
        cells = sum(len(table["rows"]) * len(table["columns"]) for table in piece["tables"])
        room -= len(piece["added"]) + len(piece["removed"]) + len(piece["words"]) + cells
        if room < 0:
            piece["added"], piece["removed"], piece["words"] = [], [], []
            for table in piece["tables"]:
                table["rows"] = []
    return pieces, committed


def _piece(path: str, data: bytes | None, base: bytes | None) -> Piece:
    new, old = lines(data), lines(base)
    return Piece(
        path=path,
        repository="",
        commit="",
        id="" if data is None else blob_id(data),
        base="" if base is None else blob_id(base),
        size=len(data or b""),
        added=sample(new - old),
        removed=sample(old - new),
        words=[],
        tables=[],
    )


def _of_file(path: str, data: bytes, base: bytes | None) -> Piece | None:
    """Fingerprints a file. Returns None for a database with no rows."""
    piece = _piece(path, data, base)
    piece["words"] = sample(words(data))
    if data.startswith(DATABASE):
        # Imported here, since it is slow to import and seldom needed.
        from redcode.damage.inside import databases

        piece["tables"] = databases.describe(path)
        if not piece["tables"]:
            return None
    return piece


def _of_commits(repository: str, ids: list[str]) -> Iterator[Piece]:
    """Fingerprints the commits' changes, except those that another of these commits undid."""
    pieces = [piece for each in ids for piece in _of_commit(repository, each)]
    by_path: dict[str, list[Piece]] = {}
    for piece in pieces:
        by_path.setdefault(piece["path"], []).append(piece)
    for versions in by_path.values():
        added = {line for each in versions for line in each["added"]}
        removed = {line for each in versions for line in each["removed"]}
        replaced = {each["base"] for each in versions if each["base"]}
        for piece in versions:
            piece["added"] = [line for line in piece["added"] if line not in removed]
            piece["removed"] = [line for line in piece["removed"] if line not in added]
            if piece["added"] or piece["removed"] or piece["id"] not in replaced:
                yield piece


def _of_commit(repository: str, commit: str) -> Iterator[Piece]:
    parents, _, title = "".join(git.lines(repository, "log", "-1", "--format=%P:%h (%s)", commit)).partition(":")
    raw = git.run(repository, "diff-tree", "-r", "-z", "--root", "--no-renames", *parents.split()[:1], commit)
    changes = [each for each in _CHANGE.findall(os.fsdecode(raw)) if each[0] != _SUBMODULE and each[1] != each[2]]
    found = iter(git.contents(repository, [blob for _, old, new, _ in changes for blob in (new, old)]))
    for *_, path in changes:
        piece = _piece(path, next(found), next(found))
        piece["repository"], piece["commit"] = repository, title
        yield piece


def _committed(paths: list[str]) -> dict[str, bytes | None]:
    """Returns each file's content in the last commit."""
    by_tree: dict[str, list[str]] = {}
    for path in paths:
        if tree := _working_tree(os.path.dirname(path)):
            by_tree.setdefault(tree, []).append(path)
    found: dict[str, bytes | None] = {}
    for tree, own in by_tree.items():
        names = [f"HEAD:{os.path.relpath(path, tree)}" for path in own]
        found.update(zip(own, git.contents(f"{tree}/.git", names), strict=True))
    return found


@functools.cache
def _working_tree(folder: str) -> str:
    if os.path.exists(f"{folder}/.git"):
        return folder
    return "" if folder == "/" else _working_tree(os.path.dirname(folder))


@functools.cache
def _is_gits_own(folder: str) -> bool:
    return git.is_repository(folder) or (folder != "/" and _is_gits_own(os.path.dirname(folder)))
