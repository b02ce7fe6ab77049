"""The files that a build sees. One listing serves its cache key and its context, so the two cannot differ."""

import functools
import hashlib
import io
import math
import os
import posixpath
import re
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from redcode.cache import cached
from redcode.errors import InputError
from redcode.text.printable import brief

MOST_FILES = 500_000
MOST_BYTES = 8 * 2**30
_SETTLED_NANOSECONDS = 2 * 10**9
_VOLATILE = re.compile(r"(?:^|/)\.git/(?:index|FETCH_HEAD)$")
"""`git status` and an editor's background fetch rewrite these, which is no reason to build again."""
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@dataclass(frozen=True, slots=True)
class Input:
    path: str
    """Where the build sees it, without a leading slash."""
    mode: int
    size: int = 0
    source: str | bytes = b""
    """A file of the host, or else the content. A link's content is its target."""
    changed: int = 0
    """The ctime of the host's file, in nanoseconds."""

    def open(self) -> BinaryIO:
        return io.BytesIO(self.source) if isinstance(self.source, bytes) else open(self.source, "rb")


@dataclass(frozen=True, slots=True)
class Inputs:
    copied: tuple[tuple[str, str], ...] = ()
    """Folders and files of the host, each with the path at which the build sees it."""
    written: tuple[Input, ...] = ()
    rules: tuple[str, ...] = ()
    """What to leave out, as the lines of a .dockerignore file."""
    required: tuple[str, ...] = ()
    """Patterns that must each match something."""

    def __iter__(self) -> Iterator[Input]:
        """Yields parents first. It follows no link. Raises InputError."""
        count = size = 0
        missing = set(self.required)
        try:
            for each in self._listed():
                count, size = count + 1, size + each.size
                if count > MOST_FILES or size > MOST_BYTES:
                    raise InputError(
                        f"The build would see over {MOST_FILES:,} files or {MOST_BYTES // 2**30} GiB of "
                        f"{self.copied[0][0]}. List what it reads in `needs`, or the rest in a .dockerignore file."
                    )
                missing = {pattern for pattern in missing if not matcher(pattern).match(each.path)}
                yield each
        except OSError as error:
            raise InputError(f"Cannot read {error.filename} for the build: {error.strerror}.") from error
        if missing:
            raise InputError(f"`needs` names /{min(missing)}, which is not among the task's `files`. Correct it.")

    def digest(self) -> str:
        """Reads the files, unless that was done since they last changed."""
        listed = [each for each in self if not _VOLATILE.search(each.path)]

        def read() -> bytes:
            digest = hashlib.sha256()
            try:
                for each in listed:
                    with each.open() as file:
                        content = hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]
                    digest.update(repr((each.path, each.mode, content)).encode())
            except OSError as error:
                raise InputError(f"Cannot read {error.filename} for the build: {error.strerror}.") from error
            return digest.digest()

        # A file that has only just changed could change again and keep its time stamp.
        if max((each.changed for each in listed), default=math.inf) > time.time_ns() - _SETTLED_NANOSECONDS:
            return read().hex()
        return cached("build-inputs", hashlib.sha256(ascii(listed).encode()).digest(), read, most=1000).hex()

    def _listed(self) -> Iterator[Input]:
        rules = [(each.startswith("!"), matcher(each.removeprefix("!"))) for each in reversed(self.rules)]
        exceptions = [each[1:] for each in self.rules if each.startswith("!")]

        def is_kept(path: str) -> bool:
            return next((keeps for keeps, pattern in rules if pattern.match(path)), True)

        for source, place in self.copied:
            waiting = [(source, place)]
            while waiting:
                file, path = waiting.pop()
                found, kept = os.lstat(file), not path or is_kept(path)
                if kept and path and (listed := _input(file, path, found)):
                    yield listed
                if stat.S_ISDIR(found.st_mode) and (kept or any(_may_match_below(each, path) for each in exceptions)):
                    names = sorted(os.listdir(file), reverse=True)
                    waiting += ((f"{file}/{name}", posixpath.join(path, name)) for name in names)
        yield from (each for each in self.written if is_kept(each.path))


def read_rules(text: str) -> tuple[str, ...]:
    """Reads a .dockerignore file as Docker does. Raises ValueError."""
    rules = []
    for line in (each.strip() for each in text.split("\n") if not each.startswith("#")):
        if written := line.removeprefix("!").strip():
            pattern = posixpath.normpath(written).lstrip("/")
            matcher(pattern)
            rules.append(f"!{pattern}" if line.startswith("!") else re.sub("^!", r"\\!", pattern))
    return tuple(rules)


def literal(path: str) -> str:
    """Returns the pattern that matches only this path."""
    return re.sub(r"[\\*?[!]", r"\\\g<0>", path)


@functools.lru_cache(maxsize=4096)
def matcher(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern of .dockerignore, which matches a path and all that is below it. Raises ValueError."""
    tokens = re.findall(r"\*\*/?|\\.|\[(?:\\.|[^\]\\])+\]|.", re.sub(r"\*{3,}", "**", pattern), re.DOTALL)
    # Each wildcard multiplies the time that a match can take.
    if sum("*" in each and each in _WILDCARDS for each in tokens) > 6:
        raise ValueError(f"The pattern {brief(pattern)!r} has more than six wildcards. Simplify it.")
    try:
        return re.compile("".join(map(_expression, tokens)) + r"(?:/|\Z)", re.DOTALL)
    except re.error as error:
        raise ValueError(f"The pattern {brief(pattern)!r} is not valid: {error.msg}. Correct it.") from error


def _expression(token: str) -> str:
    if token.startswith("[") and len(token) > 1:
        inside = re.findall(r"\\.|.", token[1:-1], re.DOTALL)
        return "[" + "".join(each if each in "^-" else re.escape(each[-1]) for each in inside) + "]"
    return _WILDCARDS.get(token) or re.escape(token[-1])


def _may_match_below(pattern: str, folder: str) -> bool:
    parts, names = pattern.split("/"), folder.split("/")
    for part, name in zip(parts, names, strict=False):
        if "**" in part:
            return True
        if "[" not in part and not matcher(part).match(name):
            return False
    return len(parts) > len(names)


def _input(file: str, path: str, found: os.stat_result) -> Input | None:
    if stat.S_ISDIR(found.st_mode):
        return Input(path, stat.S_IFDIR | 0o755)
    if stat.S_ISLNK(found.st_mode):
        return Input(path, stat.S_IFLNK | 0o777, source=os.fsencode(os.readlink(file)))
    if not stat.S_ISREG(found.st_mode):
        return None
    # Git stores only the executable bit, so using only that gives the same image for every checkout.
    mode = stat.S_IFREG | (0o755 if found.st_mode & stat.S_IXUSR else 0o644)
    return Input(path, mode, found.st_size, file, found.st_ctime_ns)
