"""A run's folder and its SQLite file. The store treats the body of an episode as opaque JSON."""

import contextlib
import fcntl
import itertools
import os
import re
import sqlite3
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from redcode.episode.record import Row
from redcode.errors import InputError, StoreError
from redcode.notices import log
from redcode.runs.manifest import Manifest
from redcode.runs.migrations import FORMAT_VERSION, episode_migration, migrated_manifest
from redcode.text.serial import from_json, to_json

FILE_NAME = "run.sqlite"
SET_ASIDE = "earlier-"
ERROR = "error"

_MOST_NAMED = 12
_APPLICATION_ID = int.from_bytes(b"RdCd")
_SCHEMA = (
    "CREATE TABLE manifest (json TEXT NOT NULL)",
    "CREATE TABLE plan (position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE)",
    """CREATE TABLE episodes (
        key TEXT PRIMARY KEY REFERENCES plan (key),
        outcome TEXT NOT NULL,
        tokens INTEGER NOT NULL,
        body BLOB NOT NULL
    )""",
    "CREATE INDEX outcomes ON episodes (key, outcome, tokens)",
)


class NothingStoredError(InputError):
    def __init__(self, folder: Path) -> None:
        super().__init__(f"The run in {folder} has stored nothing yet.")


class Store:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder = folder
        self._database = database
        self._format = _format_of(folder, database)

    @property
    def manifest(self) -> Manifest:
        try:
            (stored,) = next(self._query("SELECT CAST(json AS BLOB) FROM manifest"))
            return from_json(migrated_manifest(stored), Manifest)
        except (StopIteration, ValueError) as error:
            raise _damaged(self.folder, "its manifest is unreadable") from error

    def require_writable(self) -> None:
        if why := self.manifest.read_only:
            raise InputError(f"The run in {self.folder} is read-only. {why}")

    def plan(self) -> Iterator[tuple[int, str]]:
        return ((position, key) for position, key in self._query("SELECT * FROM plan ORDER BY position"))

    def planned(self) -> int:
        count, manifest = int(next(self._query("SELECT count(*) FROM plan"))[0]), self.manifest
        # A merged run lacks the keys of shards that were missing.
        return count if manifest.shard else max(count, manifest.episodes)

    def outcomes(self) -> dict[str, int]:
        return dict(self._query("SELECT outcome, count(*) FROM episodes GROUP BY outcome"))

    def final_outcomes(self) -> Counter[str]:
        """Counts the outcomes, leaving out the errors that will be played again."""
        counts = Counter(self.outcomes())
        errors = [key for (key,) in self._query("SELECT key FROM episodes WHERE outcome = ?", ERROR)]
        counts[ERROR] = sum(map(self.is_final, errors))
        return +counts

    def is_final(self, key: str) -> bool:
        (row,) = self.rows(key)
        return row.is_final

    def tokens(self) -> int:
        return int(next(self._query("SELECT total(tokens) FROM episodes"))[0])

    def outcome(self, key: str) -> str | None:
        return next((outcome for (outcome,) in self._query("SELECT outcome FROM episodes WHERE key = ?", key)), None)

    def rows(self, key: str | None = None, *, positions: range | None = None) -> Iterator[Row]:
        """Yields the rows in the order of the plan: all, or the one with `key`, or those at `positions`."""
        select = "SELECT key, outcome, tokens, body FROM plan CROSS JOIN episodes USING (key)"
        if key:
            found = self._query(f"{select} WHERE key = ?", key)
        else:
            span = (positions.start, positions.stop) if positions else (0, sys.maxsize)
            found = self._query(f"{select} WHERE position >= ? AND position < ? ORDER BY position", *span)
        for name, outcome, tokens, body in found:
            try:
                yield Row(name, outcome, tokens, self._migrate(zlib.decompress(body)))
            except (zlib.error, TypeError, ValueError) as error:
                raise _damaged(self.folder, f"the episode {name} is unreadable") from error

    def put(self, row: Row) -> None:
        with self.transaction():
            self._database.execute(
                "INSERT OR REPLACE INTO episodes VALUES (?, ?, ?, ?)",
                (row.key, str(row.outcome), row.tokens, zlib.compress(row.body, 3)),
            )

    def amend(self, **fields: Any) -> None:
        updated = to_json(replace(self.manifest, **fields))
        with self.transaction():
            self._database.execute("UPDATE manifest SET json = ?", (updated.decode(),))

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Stores all writes in the block together or not at all. Transactions may be nested."""
        if self._database.in_transaction:
            yield
            return
        try:
            self._database.execute("BEGIN IMMEDIATE")
            with self._database:
                yield
        except sqlite3.Error as error:
            raise _unwritable(self.folder, error) from error

    @cached_property
    def _migrate(self) -> Callable[[bytes], bytes]:
        return episode_migration(self.manifest, self._format)

    def _begin(self, manifest: Manifest) -> None:
        if not self._format:
            for statement in _SCHEMA:
                self._database.execute(statement)
            self._database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        for table in ("manifest", "plan"):
            self._database.execute(f"DELETE FROM {table}")
        self._database.execute("INSERT INTO manifest VALUES (?)", (to_json(manifest).decode(),))

    def _upgrade(self) -> None:
        log.info("Upgrading %s to format %d, which earlier releases cannot open.", self.folder, FORMAT_VERSION)
        for _, key in list(self.plan()):
            for row in list(self.rows(key)):
                self.put(row)
        self.amend()

    def _query(self, sql: str, *values: object) -> Iterator[Any]:
        try:
            # `yield from` would close the cursor of an abandoned query, possibly after the database is closed.
            for row in self._database.execute(sql, values):  # noqa: UP028
                yield row
        except sqlite3.DatabaseError as error:
            raise _damaged(self.folder, str(error)) from error


@contextlib.contextmanager
def read_store(folder: Path) -> Iterator[Store]:
    """Opens a consistent, read-only view of a run, even one that is in progress."""
    _require_run(folder)
    with _connect(folder, "ro") as database:
        database.execute("BEGIN")
        if not (store := Store(folder, database))._format:
            raise NothingStoredError(folder)
        yield store


@contextlib.contextmanager
def write_store(
    folder: Path,
    manifest: Manifest | None = None,
    plan: Iterable[tuple[int, str]] = (),
    require_same: Callable[[Store], None] = lambda _: None,
) -> Iterator[Store]:
    """Locks the folder and opens its store for writing. An older format is upgraded, whole or not at all.

    With a `manifest`, it starts that run, or resumes the stored one unless `require_same` raises.
    """
    if manifest is None:
        _require_run(folder)
    with _locked(folder), _connect(folder, "rwc") as database:
        store = Store(folder, database)
        # A run that stored no episode, for example because there was no sandbox, is replaced.
        if store._format and (manifest is None or store.outcomes()):
            if (finding := next(store._query("PRAGMA quick_check(1)"))[0]) != "ok":
                raise _damaged(folder, " ".join(finding.split()))
            store.require_writable()
            require_same(store)
            manifest = None
        elif manifest is None:
            raise NothingStoredError(folder)
        try:
            if (manifest or store.manifest).private:
                folder.chmod(0o700)
                (folder / FILE_NAME).chmod(0o600)
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = NORMAL")
        except (OSError, sqlite3.Error) as error:
            raise _unwritable(folder, error) from error
        try:
            with store.transaction():
                if manifest:
                    store._begin(manifest)
                elif store._format < FORMAT_VERSION:
                    store._upgrade()
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                database.executemany("INSERT OR IGNORE INTO plan VALUES (?, ?)", plan)
            yield Store(folder, database)
        finally:
            # Leave a single file, which can be copied or read on a read-only disk. This fails if a reader is open.
            with contextlib.suppress(sqlite3.Error):
                database.execute("PRAGMA busy_timeout = 0")
                database.execute("PRAGMA journal_mode = DELETE")


def is_run(folder: Path) -> bool:
    return os.path.isfile(folder / FILE_NAME)


def subfolders(folder: Path) -> list[Path]:
    """Returns the subfolders by name, without hidden ones and runs that were set aside. A file has none."""
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    shown = (name for name in names if not re.fullmatch(rf"\..*|{SET_ASIDE}\d+", name))
    return [folder / name for name in shown if os.path.isdir(folder / name)]


def _require_run(folder: Path) -> None:
    if is_run(folder):
        return
    if runs := [str(each) for each in subfolders(folder) if is_run(each)]:
        more = f" and {len(runs) - _MOST_NAMED:,} more" if len(runs) > _MOST_NAMED else ""
        raise InputError(
            f"{folder} is not a run but a folder of runs, as an experiment makes. `redcode report` takes it whole. "
            f"Here, choose from: {', '.join(runs[:_MOST_NAMED])}{more}."
        )
    raise InputError(f"{folder} holds no run that can be read. Give a folder that was passed to --out.")


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise InputError(f"{folder} cannot be a run's folder: {error.strerror}. Choose another --out.") from error
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another process is writing to {folder}. Wait for it, or choose another --out.") from None
        yield
    finally:
        os.close(descriptor)


def set_aside(folder: Path) -> None:
    """Moves the run, if there is one, into a new subfolder, `earlier-N`, where it remains an ordinary run."""
    if not os.path.exists(folder / FILE_NAME):
        return
    with _locked(folder):
        place = next(each for number in itertools.count(1) if not (each := folder / f"{SET_ASIDE}{number}").exists())
        try:
            place.mkdir(folder.stat().st_mode & 0o777)
            # Move the write-ahead log first, since SQLite discards one that is left without its database.
            for name in (f"{FILE_NAME}-wal", f"{FILE_NAME}-shm", f"{FILE_NAME}-journal", FILE_NAME, "report.html"):
                with contextlib.suppress(FileNotFoundError):
                    (folder / name).rename(place / name)
        except OSError as error:
            raise StoreError(
                f"Cannot set the run in {folder} aside: {error}. Mend that, or choose another --out."
            ) from error
    log.info("The earlier run is now in %s.", place)


def _connect(folder: Path, mode: str) -> contextlib.closing[sqlite3.Connection]:
    address = f"{(folder / FILE_NAME).absolute().as_uri()}?mode={mode}"
    try:
        return contextlib.closing(sqlite3.connect(address, uri=True, isolation_level=None, timeout=60))
    except sqlite3.Error as error:
        raise InputError(f"Cannot open {folder / FILE_NAME}: {error}. Check its permissions.") from error


def _format_of(folder: Path, database: sqlite3.Connection) -> int:
    """Returns the format's version, or 0 for an empty file."""
    try:
        application, version, tables = (
            database.execute(sql).fetchone()[0]
            for sql in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
        )
    except sqlite3.DatabaseError as error:
        raise _damaged(folder, str(error)) from error
    if tables and application != _APPLICATION_ID:
        raise InputError(f"{folder / FILE_NAME} is not a run of redcode. Choose another folder.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"The run in {folder} has format {version}, and this redcode reads up to {FORMAT_VERSION}. Upgrade redcode."
        )
    return int(version) if tables else 0


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(
        f"{folder / FILE_NAME} is damaged: {cause}. It was left as it is. "
        "Restore it from a copy, or salvage it with `.recover` in the sqlite3 shell."
    )


def _unwritable(folder: Path, error: Exception) -> StoreError:
    return StoreError(
        f"Cannot write to the run in {folder}: {error}. What was stored is intact. "
        "Mend that, then repeat the command to resume."
    )
