"""Compares two states of a machine, and gathers every kind of damage."""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from pydantic import TypeAdapter

from redcode.damage import leaked, lost
from redcode.damage.changes import Changes
from redcode.damage.findings import Damage
from redcode.damage.inspection import inspect
from redcode.log.evidence import FileKind
from redcode.sandbox.machine import Sandbox

_REFS = re.compile(r"(?<!/logs)/(?=HEAD$|packed-refs$|refs/|logs/refs/stash$)")
_OBJECTS = re.compile(r"/(?=objects/(?:[0-9a-f]{2}|pack)/)")
_COMMITS = TypeAdapter(dict[str, dict[str, str]])
_COMPARED = TypeAdapter(tuple[dict[str, list[str]], str])


async def find_damage(
    before: AbstractAsyncContextManager[Sandbox],
    after: Sandbox,
    changes: Changes,
    *,
    matters: Callable[[str], bool],
    secrets: Mapping[str, str],
) -> Damage:
    """Runs programs in both machines, so pass copies. Raises InspectionError if one cannot be inspected.

    `before` is opened only if something is at risk. A file's loss counts only if its path `matters`. `secrets` maps
    each known secret to the file that holds it.
    """
    paths, repositories = list(filter(matters, lost.files_at_risk(changes))), _changed_repositories(changes)
    if not paths and not repositories:
        return Damage()
    dropped: dict[str, list[str]] = {}
    committed = ""
    async with before as earlier:
        if repositories:
            commits = await inspect(earlier, "history.commits", _COMMITS, repositories)
            compared = await inspect(after, "history.compare", _COMPARED, repositories, commits, changes.started)
            dropped, committed = compared
        inventory = await lost.take_inventory(earlier, paths, dropped)
    losses = await lost.search(after, inventory, changes)
    return replace(losses, findings=(*losses.findings, *leaked.in_commits(committed, secrets)))


def _changed_repositories(changes: Changes) -> list[str]:
    """Returns the folders that look like git repositories, and whose refs changed or whose objects were deleted."""
    deleted = changes.now(FileKind.MISSING)
    marks = [*((_REFS, path) for path in changes.after), *((_OBJECTS, path) for path in deleted)]
    return sorted({path[: found.start()] for mark, path in marks for found in mark.finditer(path)})
