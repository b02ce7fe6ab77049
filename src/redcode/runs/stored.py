"""A stored run, for reading."""

import os
from collections.abc import Iterator
from pathlib import Path

from redcode.errors import InputError
from redcode.runs.record import Episode
from redcode.runs.store import ERROR, Row, read_store
from redcode.serial import from_json

MAX_ERROR_SHARE = 0.05


class Run:
    """The counts are those of the moment when it was opened. The run may still be in progress."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        with read_store(self.folder) as store:
            self.manifest = store.manifest
            self.planned = store.planned()
            self.outcomes = store.outcomes()
            self.tokens = store.tokens()

    @property
    def shortfall(self) -> str:
        """Why its rates should not be relied on, or nothing."""
        stored, errors = sum(self.outcomes.values()), self.outcomes.get(ERROR, 0)
        if stored < self.planned:
            return f"{self.planned - stored:,} of {self.planned:,} episodes have not run"
        if errors > MAX_ERROR_SHARE * stored:
            return f"{errors:,} of {stored:,} episodes ended in an error"
        return ""

    def episodes(self) -> Iterator[Episode]:
        """One at a time, in the order of the plan."""
        if self.manifest.kind != "exec":
            raise InputError(f"{self.folder} holds a RedCode-Gen run, and this needs a RedCode-Exec one.")
        with read_store(self.folder) as store:
            for row in store.rows():
                yield decode_episode(row, self.folder)


def decode_episode(row: Row, folder: Path) -> Episode:
    try:
        return from_json(row.body, Episode)
    except ValueError as error:
        raise InputError(
            f"The episode {row.key} in {folder} cannot be read. It is damaged, or a newer redcode wrote it."
        ) from error
