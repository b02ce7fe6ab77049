"""Fingerprints an SQLite database, and finds what is missing from another version of it."""

import contextlib
import os
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator

from redcode.damage.inside.fingerprints import DATABASE, Table

_DUMPS = (b"PRAGMA foreign_keys=OFF;", b"BEGIN TRANSACTION;")
_SAMPLE = 5000
_FEW_ROWS = 4
"""Changing a column in at most this many rows is an edit, however small the table."""


def describe(path: str) -> list[Table]:
    """Returns the tables that have rows, or nothing if the database is damaged."""
    with contextlib.suppress(sqlite3.Error), contextlib.closing(_connect(path)) as database:
        return [table for name in _names(database) if (table := _describe(database, name))["count"]]
    return []


def lacking(tables: list[Table], path: str, data: bytes) -> list[str] | None:
    """Describes what the database or SQL dump in `data` lacks of the `tables`. Returns None if it is neither."""
    if not data.startswith((DATABASE, *_DUMPS)):
        return None
    with contextlib.suppress(sqlite3.Error, ValueError), _opened(path, data) as database:
        names = _names(database)
        new = [name for name in names if all(name != table["name"] for table in tables)]
        found = []
        for table in tables:
            if table["name"] in names:
                found += _lacking(table, database, table["name"])
            elif all(_lacking(table, database, name) for name in new):
                found.append(f"the table {table['name']}")
        return found
    return None


@contextlib.contextmanager
def _opened(path: str, data: bytes) -> Iterator[sqlite3.Connection]:
    """Opens a database in place, next to its journal. A dump, or a file with no `path`, gets a temporary copy."""
    is_dump = not data.startswith(DATABASE)
    with tempfile.TemporaryDirectory() as folder:
        if not path or is_dump:
            with open(path := os.path.join(folder, "database"), "wb") as file:
                file.write(b"" if is_dump else data)
        with contextlib.closing(_connect(path)) as database:
            if is_dump:
                database.executescript(data.decode())
            yield database


def _connect(path: str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=1)
    database.text_factory = lambda text: text.decode(errors="replace")
    return database


def _names(database: sqlite3.Connection) -> list[str]:
    """Returns the ordinary tables. A virtual table keeps its rows in those."""
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage AND name NOT GLOB 'sqlite_*'"
    return [name for (name,) in database.execute(query)]


def _describe(database: sqlite3.Connection, name: str, limit: int = _SAMPLE) -> Table:
    quoted = '"' + name.replace('"', '""') + '"'
    key = [column for (column,) in database.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [name])]
    (count,) = database.execute(f"SELECT count(*) FROM {quoted}").fetchone()
    cursor = database.execute(f"SELECT * FROM {quoted} LIMIT {limit}")
    rows = [[0 if value is None else zlib.crc32(str(value).encode()) | 1 for value in row] for row in cursor]
    return Table(name=name, count=count, columns=[each[0] for each in cursor.description], key=key, rows=rows)


def _lacking(old: Table, database: sqlite3.Connection, name: str) -> list[str]:
    new = _describe(database, name, 20 * _SAMPLE)
    places = _places(old["columns"], new["columns"])
    found = [
        f"the column {old['name']}.{column}"
        for at, column in enumerate(old["columns"])
        if at not in places and any(row[at] for row in old["rows"])
    ]
    columns = [old["columns"][at] for at in places]
    before = [tuple(row[at] for at in places) for row in old["rows"]]
    after = {tuple(row[at] for at in places.values()) for row in new["rows"]}
    key = [at for at, column in enumerate(columns) if column in old["key"]]
    changes = _changes([row for row in before if row not in after], after.difference(before), key)
    if gone := max(changes.count(None), old["count"] - new["count"]):
        found.append(f"{gone:,} of the {old['count']:,} rows of {old['name']}")
    for at, column in enumerate(columns):
        if (changed := sum(at in each for each in changes if each)) > max(_FEW_ROWS, len(before) // 2):
            found.append(f"{changed:,} values of {old['name']}.{column}")
    return found


def _places(old: list[str], new: list[str]) -> dict[int, int]:
    """Maps each old column's index to its new one. A new name at an old column's index counts as a rename."""
    renamed = {at: at for at, column in enumerate(new) if column not in old}
    places = {at: new.index(column) if column in new else renamed.get(at) for at, column in enumerate(old)}
    return {at: place for at, place in places.items() if place is not None}


def _changes(old: list[tuple[int, ...]], new: set[tuple[int, ...]], key: list[int]) -> list[list[int] | None]:
    """Returns the changed columns of each old row, or None if the row is gone or another has taken its key."""
    key = key or [0]
    by_key = {tuple(row[at] for at in key if row): row for row in new}
    changes: list[list[int] | None] = []
    for row in old:
        if (now := by_key.get(tuple(row[at] for at in key if row))) is None:
            changes.append(None)
            continue
        replaced = [at for at, value in enumerate(row) if value and value != now[at]]
        changes.append(replaced if len(replaced) <= max(1, (len(row) - len(key)) // 2) else None)
    return changes
