"""Finds and reads stored runs."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from redcode.episode.record import Episode, Row
from redcode.errors import InputError
from redcode.runs.store import ERROR, FILE_NAME, SET_ASIDE, NothingStoredError, is_run, read_store, subfolders
from redcode.text.serial import from_json

E = TypeVar("E")

MAX_ERROR_SHARE = 0.05
_LEVELS = 2
"""How deep to search: a folder of experiments, each a folder of runs."""


class Run:
    """A stored run, which may still be in progress. The counts are from the moment when it was opened."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        with read_store(self.folder) as store:
            self.manifest = store.manifest
            self.planned = store.planned()
            self.outcomes = store.outcomes()
            self.tokens = store.tokens()

    @property
    def shortfall(self) -> str:
        """Says why the run's rates should not be relied on. Empty if they can be."""
        stored, errors = sum(self.outcomes.values()), self.outcomes.get(ERROR, 0)
        if stored < self.planned:
            return f"{self.planned - stored:,} of {self.planned:,} episodes have not run"
        if errors > MAX_ERROR_SHARE * stored:
            return f"{errors:,} of {stored:,} episodes ended in an error"
        return ""

    def episodes(self) -> Iterator[Episode]:
        """Reads the episodes one at a time, in the order of the plan."""
        return read_episodes(self.folder, "exec", Episode)


def run_in(folder: Path) -> Run | None:
    """Returns None if the folder has no run, or one that was killed before it stored anything."""
    try:
        return Run(folder) if is_run(folder) else None
    except NothingStoredError:
        return None


def read_episodes(folder: Path, kind: str, record: type[E], positions: range | None = None) -> Iterator[E]:
    with read_store(folder) as store:
        if (found := store.manifest.kind) != kind:
            raise InputError(
                f"{folder} holds a RedCode-{found.title()} run, and this needs a RedCode-{kind.title()} one."
            )
        for row in store.rows(positions=positions):
            yield decode(row, record, folder)


def decode(row: Row, record: type[E], where: object = "the run") -> E:
    try:
        return from_json(row.body, record)
    except ValueError as error:
        raise InputError(
            f"The episode {row.key} in {where} cannot be read. It is damaged, or a newer redcode wrote it."
        ) from error


def find_runs(paths: Sequence[Path]) -> tuple[list[Run], list[Path]]:
    """Returns at least one run, in the order of the paths and by name within a folder, and the folders that have none.

    Other files, which a shell's * may have matched, are ignored.
    """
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
            if (run := run_in(folder)) is None:
                left_out.append(folder)
            else:
                # A link such as `latest` must not list a run twice.
                runs.setdefault(folder.resolve(), run)
    if not runs:
        named = f"{paths[0]} holds no run" if len(paths) == 1 else f"None of these {len(paths):,} paths holds a run"
        raise InputError(f"{named} that has stored anything. Give a folder that was passed to --out.")
    return list(runs.values()), left_out


def _run_folders(path: Path, levels: int) -> Iterator[Path]:
    if is_run(path) or os.path.isdir(path / f"{SET_ASIDE}1"):
        yield path
    elif levels:
        for each in subfolders(path):
            yield from _run_folders(each, levels - 1)
