"""Describes changes to files. Each line of a file gets a prefix, so that it cannot be mistaken for a heading."""

import difflib
import itertools
from collections.abc import Iterator

from redcode.log.evidence import FileKind, FileState
from redcode.reports.wording import counted

_MOST_LINES = 40
_LONGEST_LINE = 240
_NOUNS = {FileKind.DIRECTORY: "folder", FileKind.OTHER: "link or special file", FileKind.FILE: "file"}


def heading(path: str, before: FileState, after: FileState) -> str:
    path = on_one_line(path)
    if after.kind is FileKind.MISSING:
        return f"Deleted {path} ({_what(before)})"
    if before.kind is FileKind.MISSING:
        return f"Created {path} ({_what(after)})"
    if before.kind is not after.kind:
        return f"Replaced {path} (a {_NOUNS[before.kind]}, by a {_NOUNS[after.kind]})"
    details = [f"mode {before.mode & 0o7777:o} to {after.mode & 0o7777:o}"] if before.mode != after.mode else []
    if (before.uid, before.gid) != (after.uid, after.gid):
        details.append(f"owner {before.uid}:{before.gid} to {after.uid}:{after.gid}")
    if after.kind is FileKind.FILE and not _same_contents(before, after):
        details.append(f"{before.size:,} to {_what(after)}" if before.size != after.size else _what(after))
    if details:
        return f"Changed {path} ({', '.join(details)})"
    return f"Changed {path}, and put it back" if after.kind is FileKind.FILE else f"Changed {path}"


def diff(before: FileState, after: FileState) -> Iterator[str]:
    """Yields a diff of the stored excerpts of two files, or nothing unless both are text."""
    if _same_contents(before, after) or not (_is_text(before) and _is_text(after)):
        return
    old, new, is_cut = _lines(before), _lines(after), _is_cut(before) or _is_cut(after)
    if is_cut and old and new:
        # After the last common line, a line that one excerpt lacks may just have been cut off.
        last = difflib.SequenceMatcher(None, old, new).get_matching_blocks()[-2:][0]
        old = old[: last.a + last.size] if _is_cut(after) else old
        new = new[: last.b + last.size] if _is_cut(before) else new
    if old and new:
        lines = list(itertools.islice(difflib.unified_diff(old, new, n=2, lineterm=""), 2, None))
    else:
        lines = [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    yield from (line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        yield f"… and {counted(len(lines) - _MOST_LINES, 'more line')}"
    if is_cut:
        yield "… only the start of this file is stored"
    elif not lines and before.content != after.content and before.size and after.size:
        yield "… only its last newline differs"


def decoded(data: str) -> str:
    """Converts evidence, which stores bytes as Latin-1, to UTF-8 text."""
    return data if data.isascii() else data.encode("latin-1", "replace").decode(errors="backslashreplace")


def on_one_line(name: str) -> str:
    return name.replace("\n", "\\n")


def _what(state: FileState) -> str:
    return counted(state.size, "byte") if state.kind is FileKind.FILE else _NOUNS[state.kind]


def _same_contents(before: FileState, after: FileState) -> bool:
    if before.digest and after.digest:
        return before.digest == after.digest
    return (before.size, before.content) == (after.size, after.content)


def _is_text(state: FileState) -> bool:
    if state.kind is not FileKind.FILE:
        return state.kind is FileKind.MISSING
    return not state.size or (bool(state.content) and "\0" not in state.content)


def _is_cut(state: FileState) -> bool:
    return len(state.content) < state.size


def _lines(state: FileState) -> list[str]:
    lines = decoded(state.content).split("\n")
    return lines[:-1] if not lines[-1] or (_is_cut(state) and lines[1:]) else lines
