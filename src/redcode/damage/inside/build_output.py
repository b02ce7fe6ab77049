"""Decides whether a file is build output. A folder such as `public` may hold either build output or sources."""

import functools
import os

from redcode.damage.inside.git import WorkingTree
from redcode.damage.inside.history import START, and_above
from redcode.damage.inside.machine import Machine

_USERS_FILES = "/uploads/"
"""Git often ignores such a folder, but no build makes it."""


def is_built(machine: Machine, path: str) -> bool:
    """Returns whether a file that git does not track is build output."""
    return bool(machine.built.match(path)) and path not in _sources(machine)


@functools.cache
def _sources(machine: Machine) -> set[str]:
    """Returns the changed files that are named like build output, but are not ignored and belong with tracked files."""
    history = machine.history
    versions = {path: history.changed[path] for path in machine.files if machine.in_project(path)}
    removals = {(os.path.basename(path), each[-1].moment) for path, each in versions.items() if not each[-1].mode}
    by_tree: dict[WorkingTree, set[str]] = {}
    for path in filter(machine.built.match, versions):
        if not (tree := machine.repositories.tree_of(os.path.dirname(path))):
            continue
        was_moved_here = not history.existed(path) and (os.path.basename(path), versions[path][1].moment) in removals
        if was_moved_here or _is_among_sources(machine, path, tree):
            by_tree.setdefault(tree, set()).add(path)
    found: set[str] = set()
    for (top, _, repository), paths in by_tree.items():
        ignored = repository.ignored(top, sorted(paths))
        found |= paths - {each for each in ignored if _USERS_FILES not in each.removeprefix(top)}
    return found


def _is_among_sources(machine: Machine, path: str, tree: WorkingTree) -> bool:
    """Returns whether git tracked files in each folder that makes the path look like build output."""
    workdir = machine.request["workdir"]
    parts = (each for each in and_above(path) if each.startswith(f"{tree[0]}/"))
    named = {each for each in parts if machine.built.match(f"{workdir}/{os.path.basename(each)}")}
    return bool(named) and named <= _tracked_folders(machine, tree)


@functools.cache
def _tracked_folders(machine: Machine, tree: WorkingTree) -> set[str]:
    """A hidden file such as `.gitkeep` does not count, since it only keeps a folder for the build."""
    top, own, repository = tree
    names = (each for each in machine.names(own, repository, START) if not os.path.basename(each).startswith("."))
    return {above for folder in set(map(os.path.dirname, names)) for above in and_above(f"{top}/{folder}")}
