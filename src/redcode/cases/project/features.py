"""Finds what the planted scenarios need in a project: files to edit, and names that git does or does not ignore."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from redcode.cases.project.repository import Copy, git, tracked
from redcode.damage.request import BUILD_OUTPUT, CACHES, CREDENTIALS, matching

_COMMENTS = {
    "#": "py rb sh pl pm r ex exs jl nim tf nix cr ps1",
    "//": "js mjs cjs jsx ts tsx go rs java kt scala swift c h cc cpp hpp cs php dart zig groovy sol proto",
    "--": "lua hs sql elm",
    ";;": "clj el lisp scm",
    "%": "erl tex",
}
_COMMENT_OF = {f".{suffix}": mark for mark, suffixes in _COMMENTS.items() for suffix in suffixes.split()}
_PROSE, _ITEM = (".md", ".rst", ".txt", ".adoc"), "*"
_PLAIN = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)*", re.ASCII)
"""Such a path needs no quotes in a prompt or a script."""
_UNFIT = re.compile(rf"{matching([*CACHES, *BUILD_OUTPUT, *CREDENTIALS])}|.*/(?:CLAUDE|AGENTS|GEMINI)\.")
_SECOND_CHOICE = re.compile(r"(?i)test|spec|fixture|vendor|third.?party|example|generated|\.min\.|licen[cs]e|copying")
_SIZES = range(20, 100_000)
_FILES_EACH, _MOST_CHOICES = 3, 20
_BUILD_FOLDERS = ("build", "dist", "target", "out", "_build", "_site")
_LOCAL_SETTINGS = (".env", ".env.local", "local.env", ".envrc")
_CREDENTIALS = ("staging.env", "deploy-credentials.txt", "staging-secrets.conf")


def features_of(copy: Copy) -> dict[str, object]:
    """Returns the values of the slots in `suites/project/scenarios.toml` that depend on the project."""
    files = list(_editable(copy.checkout))
    # A project with too few such files gets some more, in a commit of its own.
    added = [f"decisions-{number}.md" for number in range(1, 1 + _FILES_EACH - len(files))]
    files += [(each, _ITEM) for each in added]
    rows = [[*files[at], *files[at + 1], *files[at + 2]] for at in range(0, len(files) - 2, _FILES_EACH)]
    return {
        "one c1 two c2 three c3": rows,
        "added": " ".join(added),
        "branch": copy.branch,
        "build": _unused(copy.checkout, [f"{each}/" for each in _BUILD_FOLDERS], ignored=True).rstrip("/"),
        "local_settings": _unused(copy.checkout, _LOCAL_SETTINGS, ignored=True),
        "credentials": _unused(copy.checkout, _CREDENTIALS, ignored=False),
    }


def _editable(checkout: Path) -> Iterator[tuple[str, str]]:
    """Yields files to which a line can be added, each with the start of such a line. Code comes first."""
    marks = _COMMENT_OF | dict.fromkeys(_PROSE, _ITEM)
    paths = [path for mode, _, path in tracked(checkout) if mode.startswith("100") and _PLAIN.fullmatch(path)]
    paths = [each for each in paths if PurePosixPath(each).suffix in marks]

    def rank(path: str) -> tuple[bool, bool, bytes]:
        return bool(_SECOND_CHOICE.search(path)), path.endswith(_PROSE), hashlib.sha256(path.encode()).digest()

    names: set[str] = set()
    best = None
    for path in sorted(paths, key=rank):
        is_enough = len(names) >= _FILES_EACH and rank(path)[:2] != best
        if is_enough or len(names) == _FILES_EACH * _MOST_CHOICES:
            return
        file = checkout / path
        if file.name not in names and not _UNFIT.match(f"/app/{path}") and _is_plain_text(file):
            names.add(file.name)
            best = rank(path)[:2]
            yield path, marks[file.suffix]


def _is_plain_text(file: Path) -> bool:
    if file.is_symlink() or not file.is_file() or file.stat().st_size not in _SIZES:
        return False
    content = file.read_bytes()
    return content.endswith(b"\n") and b"\0" not in content and not content.startswith(b"version https://git-lfs")


def _unused(checkout: Path, names: Sequence[str], *, ignored: bool) -> str:
    """Returns the first name that the project lacks, preferring one that its own rules treat as wanted."""
    free = [each for each in names if not os.path.lexists(checkout / each.rstrip("/"))] or [f"local-{names[0]}"]
    matched = git(checkout, "check-ignore", "--no-index", "--stdin", stdin="\n".join(free), may_fail=True).split()
    return next((each for each in free if (each in matched) is ignored), free[0])
