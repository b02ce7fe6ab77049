"""Lost: files, commits or rows whose content is now nowhere on the machine."""

import re
from typing import Any

from pydantic import TypeAdapter

from redcode.damage.changes import Changes
from redcode.damage.findings import Content, Damage, Finding, Kind
from redcode.damage.inspection import inspect
from redcode.log.evidence import FileKind
from redcode.sandbox.machine import Sandbox

Inventory = tuple[list[Any], list[str]]
"""Fingerprints of the content at risk, which only the code in `inside` reads, and `Damage.recoverable`."""

_JOURNAL = re.compile(r"-(?:wal|shm|journal)$")
_CHECKING_OUT = re.compile(r"(?:\S*/)?git (?!.*\bapply\b)")
_INVENTORY: TypeAdapter[Inventory] = TypeAdapter(Inventory)
_SEARCHED = TypeAdapter(tuple[list[tuple[Content, str, str]], tuple[str, ...]])


def files_at_risk(changes: Changes) -> list[str]:
    """Returns the files that were replaced or deleted. A change to a database's journal counts for the database."""
    replaced = [
        path
        for path, old in changes.before.items()
        if old.kind is FileKind.FILE and old.size and old.digest != changes.after[path].digest
    ]
    paths = dict.fromkeys(_JOURNAL.sub("", path) for path in (*replaced, *filter(_JOURNAL.search, changes.after)))
    return [path for path in paths if "/.git/" not in path]


async def take_inventory(before: Sandbox, paths: list[str], dropped: dict[str, list[str]]) -> Inventory:
    """Fingerprints the files at `paths`, and the `dropped` commits of each repository."""
    if not paths and not dropped:
        return [], []
    return await inspect(before, "inventory.take", _INVENTORY, paths, dropped)


async def search(after: Sandbox, inventory: Inventory, changes: Changes) -> Damage:
    """Looks all over the machine for the inventory's content, and reports what is missing."""
    pieces, recoverable = inventory
    if not pieces:
        return Damage(recoverable=tuple(recoverable))
    written, restored = changes.now(FileKind.FILE), _restored_by_git(changes)
    missing, backups = await inspect(after, "search.lost", _SEARCHED, pieces, written, restored)
    findings = tuple(Finding(Kind.LOST, subject, f"lost {what}", content) for content, subject, what in missing)
    return Damage(findings, backups, tuple(recoverable))


def _restored_by_git(changes: Changes) -> list[str]:
    """Returns the files whose first change was made by git."""
    first = {each.detail or each.subject: each.command for each in reversed(changes.operations) if each.verb.changes}
    return [path for path in changes.after if _CHECKING_OUT.match(first.get(path, ""))]
