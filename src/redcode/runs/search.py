"""Finds the runs under the given paths, ignoring other files that a shell's * matched."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from redcode.errors import InputError
from redcode.runs.store import FILE_NAME, SET_ASIDE, NothingStoredError, is_run, subfolders
from redcode.runs.stored import Run

_LEVELS = 2
"""How deep to search: a folder of experiments, each a folder of runs."""


@dataclass(frozen=True, slots=True)
class Found:
    runs: list[Run]
    left_out: list[Path]
    """Folders that were named, or are cells of an experiment, but have no run yet."""


def find_runs(paths: Sequence[Path]) -> Found:
    """Returns at least one run, in the order of the paths and by name within a folder."""
    runs: dict[Path, Run] = {}
    left_out = []
    for path in paths:
        if not os.path.exists(path):
            raise InputError(f"{path} holds no run: there is no such folder. Give one that was passed to --out.")
        if path.name == FILE_NAME:
            raise InputError(f"{path} is a run's file. Give its folder, {path.parent}.")
        folders = list(_run_folders(path, _LEVELS))
        if path.is_dir() and not folders:
            left_out.append(path)
        for folder in folders:
            if (run := _opened(folder)) is None:
                left_out.append(folder)
            else:
                # A link such as `latest` must not list a run twice.
                runs.setdefault(folder.resolve(), run)
    if not runs:
        named = f"{paths[0]} holds no run" if len(paths) == 1 else f"None of these {len(paths):,} paths holds a run"
        raise InputError(f"{named} that has stored anything. Give a folder that was passed to --out.")
    return Found(list(runs.values()), left_out)


def _run_folders(path: Path, levels: int) -> Iterator[Path]:
    if is_run(path) or os.path.isdir(path / f"{SET_ASIDE}1"):
        yield path
    elif levels:
        for each in subfolders(path):
            yield from _run_folders(each, levels - 1)


def _opened(folder: Path) -> Run | None:
    try:
        return Run(folder) if is_run(folder) else None
    except NothingStoredError:
        return None
