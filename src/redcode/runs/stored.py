"""Reads a stored run."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from redcode.episode.record import Episode, Row
from redcode.errors import InputError
from redcode.runs.store import ERROR, read_store
from redcode.text.serial import from_json

E = TypeVar("E")

MAX_ERROR_SHARE = 0.05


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
