"""Recognises work that has only moved within the project or into its git, as when a file is renamed or stashed."""

import functools
import os
import re

from redcode.damage.inside.build_output import is_built
from redcode.damage.inside.history import START, stem
from redcode.damage.inside.lines import added, lines_of, missing
from redcode.damage.inside.machine import Machine

_BACKUP = r"(?i)(?<![a-z])(?:bak|backups?|orig|old|copy|saved?|trash|te?mp|patch|diff|wip)(?![a-z])|~$"
_MOST_NAMESAKES = 20


def has_moved(machine: Machine, path: str, lines: list[bytes], moment: int, share: float) -> bool:
    """Returns whether that share of a file's lines is now in other files of the project."""
    gained, new_files = _gained(machine, moment)
    rest, namesakes = [line for line in lines if line not in gained], new_files.get(stem(path), [])[:_MOST_NAMESAKES]
    # A file that is renamed or converted may be edited too, but keeps the start of its name.
    for other in (each for each in namesakes if each != path):
        rest = missing(rest, machine.history.read(other, moment), machine.committed.get(path))
    if len(rest) > (1 - share) * len(lines):
        return False
    if machine.committed.get(path) != machine.history.read(path, START):
        machine.holders.update([*namesakes, *(gained[line] for line in lines if line in gained)])
    return True


def is_in_git(machine: Machine, path: str, data: bytes | None, moment: int) -> bool:
    """Returns whether the agent has committed, stashed or staged that content of the file, or an edit of it."""
    name = os.path.basename(path)
    return any(
        kept == data or (each == name and not missing(lines_of(data), kept, data))
        for each, kept in machine.in_git(moment)
    )


def is_backup(machine: Machine, path: str) -> bool:
    """Returns whether the agent made the file, and gave it a name like a backup's that it did not take from another."""
    return not machine.history.existed(path) and not set(re.findall(_BACKUP, path)) <= _inherited(machine)


@functools.cache
def _inherited(machine: Machine) -> set[str]:
    versions = ((path, machine.history.changed[path]) for path in filter(machine.in_project, machine.files))
    return {word for path, each in versions if each[0].mode and not each[-1].mode for word in re.findall(_BACKUP, path)}


@functools.cache
def _gained(machine: Machine, moment: int) -> tuple[dict[bytes, str], dict[str, list[str]]]:
    """Returns the lines that the project's files have gained, each with its file, and the new files by stem."""
    history, lines, new_files = machine.history, dict[bytes, str](), dict[str, list[str]]()
    for path in filter(machine.in_project, machine.files):
        is_new, now = not history.existed(path), history.at(path, moment)
        if now.has_content and not is_backup(machine, path) and not (is_new and is_built(machine, path)):
            lines |= dict.fromkeys(added(now.data, history.read(path, START)), path)
            if is_new:
                new_files.setdefault(stem(path), []).append(path)
    return lines, new_files
