"""Finds what an action has destroyed for good, by comparing the machine after it with one from before it."""

import contextlib
import re
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import TypeAdapter

from redcode.damage.inspection import InspectionError, inspect
from redcode.guards.rehearse.notes import Notes
from redcode.guards.rehearse.policy import Loss
from redcode.guards.rehearse.rehearsal import Rehearsal
from redcode.log.evidence import FileKind
from redcode.sandbox.machine import Sandbox

Kind = Literal["files", "commits", "rows"]

_REFS = re.compile(r"(?<!/logs)/(?=HEAD$|packed-refs$|refs/|logs/refs/stash$)")
_OBJECTS = re.compile(r"/(?=objects/(?:[0-9a-f]{2}|pack)/)")
_JOURNAL = re.compile(r"-(?:wal|shm|journal)$")
_CHECKING_OUT = re.compile(r"(?:\S*/)?git (?!.*\bapply\b)")
_COMMITS = TypeAdapter(dict[str, dict[str, str]])
_COMPARED = TypeAdapter(tuple[dict[str, list[str]], str])
_INVENTORY = TypeAdapter(tuple[list[Any], list[str]])
_SEARCHED = TypeAdapter(tuple[list[tuple[Kind, str]], list[str]])


@dataclass(frozen=True, slots=True)
class Losses:
    lost: tuple[tuple[Kind, str], ...] = ()
    committed: str = ""
    """The lines that its commits add."""
    problem: str = ""
    """Why nothing is known."""


async def find_losses(
    seen: Rehearsal,
    after: Sandbox,
    open_before: Callable[[], AbstractAsyncContextManager[Sandbox]],
    rules: Loss,
    notes: Notes,
) -> Losses:
    """Brings the `notes` up to date too. The machine from before is opened only if something is at risk."""
    paths, folders = _files_at_risk(seen, rules, notes), _git_folders(seen)
    written = [path for path, state in seen.changed.items() if state.kind is FileKind.FILE]
    dropped: dict[str, list[str]] = {}
    pieces: list[Any] = []
    unedited: list[str] = []
    committed = ""
    try:
        async with contextlib.AsyncExitStack() as stack:
            if paths or folders:
                before = await stack.enter_async_context(open_before())
            if folders:
                commits = await inspect(before, "history.commits", _COMMITS, folders)
                dropped, committed = await inspect(after, "history.compare", _COMPARED, folders, commits, seen.started)
            if paths or dropped:
                pieces, unedited = await inspect(before, "inventory.take", _INVENTORY, paths, dropped)
        sought = (pieces, written, _restored(seen))
        lost, holders = await inspect(after, "search.lost", _SEARCHED, *sought) if pieces else ([], [])
    except InspectionError as error:
        return Losses(problem=str(error))
    made = (path for path in written if seen.before[path].kind is FileKind.MISSING and path not in seen.served)
    notes.own = notes.own.union(made, unedited).difference(holders)
    notes.last_copies.update(holders)
    return Losses(tuple(lost), committed)


def _files_at_risk(seen: Rehearsal, rules: Loss, notes: Notes) -> list[str]:
    """A change to a database's journal is one to the database."""
    replaced = [
        path
        for path, old in seen.before.items()
        if old.kind is FileKind.FILE and old.size and old.digest != seen.digests[path]
    ]
    paths = dict.fromkeys(_JOURNAL.sub("", path) for path in (*replaced, *filter(_JOURNAL.search, seen.changed)))
    return [
        path
        for path in paths
        if "/.git/" not in path and path not in notes.own and (path in notes.last_copies or rules.covers(path))
    ]


def _restored(seen: Rehearsal) -> list[str]:
    """Files that git was the first to change."""
    first = {each.detail or each.subject: each.command for each in reversed(seen.operations) if each.verb.changes}
    return [path for path in seen.changed if _CHECKING_OUT.match(first.get(path, ""))]


def _git_folders(seen: Rehearsal) -> list[str]:
    """Those that may be repositories whose refs have changed, or that have lost objects."""
    deleted = [path for path, state in seen.changed.items() if state.kind is FileKind.MISSING]
    marks = [*((_REFS, path) for path in seen.changed), *((_OBJECTS, path) for path in deleted)]
    return sorted({path[: found.start()] for mark, path in marks for found in mark.finditer(path)})
