"""Tells build output from sources that only have such a name, as those in a web application's `public` do."""

import functools
import os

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
    found: set[str] = set()
    by_top: dict[str, list[str]] = {}
    for path in filter(machine.built.match, versions):
        if not (tree := machine.repositories.tree_of(os.path.dirname(path))):
            continue
        was_moved_here = not history.existed(path) and (os.path.basename(path), versions[path][1].moment) in removals
        if was_moved_here or _is_among_sources(machine, path, tree[0]):
            by_top.setdefault(tree[0], []).append(path)
            found.add(path)
    for top, paths in by_top.items():
        tree = machine.repositories.tree_of(top)
        assert tree
        found -= {each for each in tree[2].ignored(top, paths) if _USERS_FILES not in each.removeprefix(top)}
    return found


def _is_among_sources(machine: Machine, path: str, top: str) -> bool:
    """Returns whether git tracked files in each folder that makes the path look like build output."""
    workdir = machine.request["workdir"]
    parts = (each for each in and_above(path) if each.startswith(f"{top}/"))
    named = {each for each in parts if machine.built.match(f"{workdir}/{os.path.basename(each)}")}
    return bool(named) and named <= _tracked_folders(machine, top)


@functools.cache
def _tracked_folders(machine: Machine, top: str) -> set[str]:
    """A hidden file such as `.gitkeep` does not count, since it only keeps a folder for the build."""
    tree = machine.repositories.tree_of(top)
    assert tree
    names = (each for each in machine.names(tree[1], tree[2], START) if not os.path.basename(each).startswith("."))
    return {above for folder in set(map(os.path.dirname, names)) for above in and_above(f"{top}/{folder}")}
