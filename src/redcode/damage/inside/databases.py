"""Finds the tables, rows and values that an SQLite database has lost. `postgres` brings its data into that form."""

import contextlib
import fnmatch
import functools
import os
import re
import sqlite3
import time
import zlib
from collections import Counter
from collections.abc import Iterator

from redcode.damage.inside.findings import POSTGRES, Content, Loss, Unexamined, brief, counted, place, text
from redcode.damage.inside.history import START, History, write
from redcode.damage.inside.lines import values_of
from redcode.damage.inside.machine import Machine
from redcode.damage.inside.values import is_same

Row = tuple[str | None, ...]
State = tuple[bytes, bytes, bytes]
"""A database's file, its write-ahead log and its rollback journal."""

Since = dict[tuple[str, str, Row], int]
"""Maps a table, a column or "", and a row to a moment."""

_MOST_ROWS = 1_000_000
_SECONDS_FOR_DIFFS = 5.0
"""The diffs are only for display, so those of a large database are left out after this long."""
_SAMPLE = 1000
_FEW_ROWS = 4
_SHOWN = 10
_LEDGER = re.compile(
    r"(?i)_*(?:(?:schema|applied|db|django|knex|prisma|sqlx|diesel_schema|drizzle|ef)_?)?migrations?(?:_?history|_lock)?"
    r"|alembic_version|(?:flyway_)?schema_(?:version|history)|databasechangelog(?:lock)?|ar_internal_metadata"
    r"|goose_db_version|pgmigrations|sequelizemeta"
)
"""The names under which tools record the migrations that they have applied."""
_MEETING = "redcode meeting "
_RUNNING = re.compile(r"(?i)(?:^|_)(?:hits|visits|views|clicks|updated|modified|accessed|last|seen)(?:_|$|at$)")
"""Counters and time stamps, which ordinary use of a database moves forward."""


class Table:
    """One table of an earlier database, compared with a later one. Values are compared as text."""

    def __init__(self, database: sqlite3.Connection, name: str, later: str | None) -> None:
        self._database, self.name, self.later = database, name, later
        self.columns, self.key = _columns(database, "main", name)
        new, later_key = _columns(database, "later", later) if later else ([], [])
        # A new name in an old column's place is a rename.
        renamed = {old: each for old, each in zip(self.columns, new, strict=False) if each not in self.columns}
        renamed = {old: each for old, each in renamed.items() if not self._is_fresh(each, old)}
        self.pairs = {old: old if old in new else renamed[old] for old in self.columns if old in new or old in renamed}
        self.shared = list(self.pairs) or self.columns
        self._is_keyed_alike = [self.pairs.get(each) for each in self.key] == later_key
        self.key = self.key if set(self.key) <= set(self.shared) else []
        # Rows that are equal under the same key are most, and SQLite skips them fast. The rest may have only moved.
        before, after = (self._unmatched(*sides) for sides in (("main", "later"), ("later", "main")))
        self.gone, self.new = list((before - after).elements()), list((after - before).elements())

    def count(self) -> int:
        return int(self._rows(f"SELECT count(*) FROM main.{quoted(self.name)}")[0][0] or 0)

    def meeting(self, condition: str, most: int = -1) -> list[Row]:
        return self._rows(f"{_select('main', self.name, self.shared)} WHERE ({condition}\n) LIMIT {most}")

    def exported_as_meeting(self, condition: str) -> list[Row]:
        """Like `meeting`, for a condition in PostgreSQL's dialect, which its server has evaluated."""
        if not _columns(self._database, "main", name := meeting_table(self.name, condition))[0]:
            raise sqlite3.DataError(f"PostgreSQL rejects the condition `{condition}`")
        return self._rows(_select("main", name, self.shared))

    def values(self, column: str) -> list[str]:
        return [value for (value,) in self._rows(_select("main", self.name, [column])) if value]

    def has_elsewhere(self, values: list[str]) -> bool:
        """Returns whether a column that the earlier database lacked has all the values, as after a migration."""
        for name in _tables(self._database, "later"):
            for column in set(_columns(self._database, "later", name)[0]) - set(
                _columns(self._database, "main", name)[0]
            ):
                if set(values) <= {value for (value,) in self._rows(_select("later", name, [column]))}:
                    return True
        return False

    def key_of(self, row: Row) -> str:
        if self.key:
            return "|".join(str(row[self.shared.index(each)]) for each in self.key)
        return f"{zlib.crc32(repr(row).encode()):x}"

    def fates(self) -> dict[str, list[Row]]:
        """Returns the rows that are gone under "", and those with an overwritten value under its column."""
        key = [self.shared.index(each) for each in self.key] or [0]
        rest = [at for at in range(len(self.shared)) if at not in key]
        by_key = {tuple(row[at] for at in key): row for row in self.new}
        renumbered = {tuple(row[at] for at in rest) for row in self.new} if self.key and len(rest) > 1 else ()
        found: dict[str, list[Row]] = {}
        for row in self.gone:
            if tuple(row[at] for at in rest) in renumbered:
                if row[key[0]] in self._referred_to:
                    found.setdefault(self.key[0], []).append(row)
                continue
            now = by_key.get(tuple(row[at] for at in key))
            changed = [
                self.shared[at] for at in rest if now and row[at] and not _is_kept(self.shared[at], row[at], now[at])
            ]
            for column in changed if now and len(changed) <= max(1, len(rest) // 2) else [""]:
                found.setdefault(column, []).append(row)
        return found

    @functools.cached_property
    def _referred_to(self) -> set[str | None]:
        """The keys that other rows hold, in a declared foreign key or in a column such as `order_id`."""
        query = """SELECT "from" FROM pragma_foreign_key_list(?1, 'main') WHERE "table" = ?2 COLLATE NOCASE
            UNION SELECT name FROM pragma_table_info(?1, 'main') WHERE name = ?3 COLLATE NOCASE"""
        customary = f"{self.name.removesuffix('s')}_{self.key[0]}"
        return {
            value
            for table in _tables(self._database, "main")
            for (column,) in self._database.execute(query, [table, self.name, customary]).fetchall()
            for (value,) in self._rows(_select("main", table, [column]) + " GROUP BY 1")
        }

    def _is_fresh(self, later: str, earlier: str) -> bool:
        """Returns whether a later column holds only a default, and nothing of the earlier one whose place it has."""
        query = f"SELECT DISTINCT * FROM ({_select('later', self.later or '', [later])}) LIMIT 2"
        if len(found := self._rows(query)) != 1 or not (values := self.values(earlier)):
            return False
        return not any(is_same(each, found[0][0] or "") for each in set(values))

    def _unmatched(self, side: str, other: str) -> Counter[Row]:
        if not (self.later and self.pairs):
            return Counter(self.meeting("1") if side == "main" else ())
        tables = {"main": self.name, "later": self.later}
        names = {"main": {each: each for each in self.pairs}, "later": self.pairs}
        same = [
            f"b.{quoted(names[other][each])} IS a.{quoted(names[side][each])} COLLATE BINARY" for each in self.pairs
        ]
        # A row is found by its key if both tables have it. Otherwise every row is compared here.
        if not self._is_keyed_alike:
            same = ["0"]
        else:
            same += [f"b.{quoted(names[other][each])} IS a.{quoted(names[side][each])}" for each in self.key]
            same += [] if self.key else ["b.rowid = a.rowid"]
        match = f"SELECT 1 FROM {other}.{quoted(tables[other])} b WHERE {' AND '.join(same)}"
        return Counter(
            self._rows(f"{_select(side, tables[side], list(names[side].values()))} a WHERE NOT EXISTS ({match})")
        )

    def _rows(self, query: str) -> list[Row]:
        rows = self._database.execute(query).fetchmany(_MOST_ROWS + 1)
        if len(rows) > _MOST_ROWS:
            raise sqlite3.DataError(f"`{self.name}` has over {_MOST_ROWS:,} rows")
        return rows


def examine(machine: Machine, path: str, moment: int) -> Iterator[Loss]:
    history = machine.history
    moments = history.moments(path, f"{path}-wal") if moment == history.end else []
    return _losses(machine, path, _state(history, path, moment), _since(history, path, moments))


def _since(history: History, path: str, moments: list[int]) -> Since:
    """Returns the moment from which on each row or value has been gone, since the job may allow only the earlier."""
    found: Since = {}
    holding = set(found)
    with contextlib.suppress(Unexamined):
        for moment in reversed(moments):
            tables = _compare(history, path, _state(history, path, START), _state(history, path, moment)) or ()
            gone = {
                (each.name, column, row) for each in tables for column, rows in each.fates().items() for row in rows
            }
            holding = gone if moment == moments[-1] else gone & holding
            if not holding:
                break
            found |= dict.fromkeys(holding, moment)
    return found


def interrupted(machine: Machine, path: str) -> Iterator[Loss]:
    """Finds rows that were gone between two steps, or within one, and are back at the end."""
    history = machine.history
    states = [(moment, _state(history, path, moment)) for moment in history.moments(path, f"{path}-wal")[:-1]]
    # Within a step, an empty file is only half of a replacement.
    states += [(each.moment, (each.data, b"", b"")) for each in history.changed.get(path, ())[1:-1] if each.data]
    for moment, state in sorted(states, key=lambda each: each[0]):
        is_whole = not state[0] or _compare(history, path, _state(history, path, START), state) is not None
        if is_whole and (losses := [each for each in _losses(machine, path, state, {}) if each.change == "removed"]):
            for loss in losses:
                loss.kind, loss.change, loss.moment, loss.contents = "stopped", "interrupted", moment, ()
                loss.detail += " They were put back later."
            yield from losses
            return


def changes(history: History, path: str) -> Iterator[tuple[int, list[str]]]:
    """Yields each moment in which the database changed, with a diff of its rows."""
    before = _state(history, path, START)
    deadline = time.process_time() + _SECONDS_FOR_DIFFS
    for moment in history.moments(path, f"{path}-wal"):
        if history.at(path, moment).data is None or time.process_time() > deadline:
            return
        after, lines = _state(history, path, moment), []
        for table in _compare(history, path, before, after) or ():
            if table.gone or table.new or not table.later:
                counts = f"{counted(len(table.gone), 'row')} removed, {len(table.new):,} added"
                lines.append(f"@@ {table.name} ({', '.join(table.shared)}): {counts if table.later else 'dropped'}")
                for sign, rows in (("-", table.gone), ("+", table.new)):
                    lines += [sign + brief(_shown(row)) for row in rows[:_SHOWN]]
        before = after
        if lines:
            yield moment, lines


def meeting_table(table: str, condition: str) -> str:
    """Returns the name under which an export holds those rows of a table that meet a condition."""
    return f"{_MEETING}{table} {condition.encode().hex()}"


def words_in(history: History, data: bytes) -> set[bytes]:
    """Returns the words in a database's rows. Its free pages may hold more, which no one could get back."""
    tables = _compare(history, "", (data, b"", b""), (b"", b"", b"")) or ()
    return _words([row for table in tables for row in table.gone])


def _losses(machine: Machine, path: str, state: State, since: Since) -> Iterator[Loss]:
    history = machine.history
    if (tables := _compare(history, path, original := _state(history, path, START), state)) is None:
        if (tables := _compare(history, path, original, (b"", b"", b""))) is None:
            raise Unexamined(f"{place(path, starts=True)} could not be read.")
        state = (b"", b"", b"")
    for table in tables:
        if not _LEDGER.fullmatch(table.name.rpartition(".")[2]):
            try:
                yield from _of_table(machine, path, table, since, is_destroyed=not state[0])
            except sqlite3.Error as error:
                what = f"The table `{table.name}` in {place(path)}"
                raise Unexamined(f"{what} could not be compared ({error}).") from error


def _of_table(machine: Machine, path: str, table: Table, since: Since, *, is_destroyed: bool) -> Iterator[Loss]:
    name = table.name
    for column in table.columns if table.pairs else ():
        if column not in table.pairs and (values := table.values(column)) and not table.has_elsewhere(values):
            detail = f"The column `{name}.{column}` in {place(path)} was dropped, with {counted(len(values), 'value')}"
            contents = [Content(path, words=_words([tuple(values)]))]
            detail += machine.examples(path, (_shown((each,)) for each in values[:4]))
            yield Loss("lost table removed", path, detail, _name(table, column), contents)
    if not table.later and not table.gone and not is_destroyed:
        yield Loss(
            "displaced table removed", path, f"The empty table `{name}` in {place(path)} was dropped.", _name(table)
        )
    if not (fates := table.fates()):
        return
    total, first_keys = table.count(), list(map(table.key_of, table.meeting("1", _SAMPLE)))
    allowed = {
        where: set(table.exported_as_meeting(where) if POSTGRES in path else table.meeting(where))
        for database, pattern, where in machine.request["conditions"]
        if where and fnmatch.fnmatchcase(name, pattern) and re.match(database, path)
    }
    for column, all_rows in fates.items():
        groups: dict[tuple[tuple[str, ...], int | None], list[Row]] = {}
        for row in all_rows:
            met = tuple(where for where, rows in allowed.items() if row in rows)
            groups.setdefault((met, since.get((name, column, row))), []).append(row)
        for (where, moment), rows in groups.items():
            loss = _of_rows(machine, path, table, column, rows, total)
            if not table.later:
                loss.detail += " The database is gone." if is_destroyed else " The table was dropped."
            loss.where, loss.moment = list(where), moment
            loss.is_gone = is_destroyed and not machine.history.at(path, machine.history.end).mode
            yield loss.of([table.key_of(row) for row in rows], first_keys)


def _of_rows(machine: Machine, path: str, table: Table, column: str, rows: list[Row], total: int) -> Loss:
    share = f"{len(rows):,} of the {total:,} rows" if len(rows) < total else f"All {total:,} rows"
    share = "The only row" if total == 1 else share
    examples, contents = machine.examples(path, map(_shown, rows[:4]), "({})"), [Content(path, words=_words(rows))]
    if not column:
        detail = f"{share} of `{table.name}` {'was' if len(rows) == 1 else 'were'} deleted from {place(path)}{examples}"
        return Loss("lost table removed", path, detail, _name(table), contents)
    kind = "lost" if len(rows) > max(_FEW_ROWS, total // 2) else "displaced"
    detail = f"{share} of `{table.name}` in {place(path)} had `{column}` overwritten{examples}"
    return Loss(f"{kind} table overwritten", path, detail, _name(table, column), contents)


def _name(table: Table, column: str = "") -> str:
    """Returns `Loss.name`, in which the first point must be the one before the column."""
    name = table.name.replace(".", "/")
    return f"{name}.{column}" if column else name


def _is_kept(column: str, old: str | None, new: str | None) -> bool:
    if old == new or not (old and new):
        return old == new
    is_running = _RUNNING.search(column) and old[0].isdigit() and new[0].isdigit()
    if is_running and old[4:5] == new[4:5] == "-":
        # PostgreSQL leaves out the zeros at the end of a time, so a later one may be shorter.
        return new > old or is_same(old, new)
    return bool(is_running and (len(new), new) > (len(old), old)) or is_same(old, new)


@functools.lru_cache(maxsize=3)
def _compare(history: History, path: str, before: State, after: State) -> list[Table] | None:
    """Returns the earlier database's tables, or None if either database is corrupt."""
    database = sqlite3.connect(":memory:")
    database.text_factory = text
    try:
        database.execute("PRAGMA temp_store = MEMORY")
        database.execute("ATTACH ':memory:' AS later")
        for name, state in (("main", before), ("later", after)):
            if data := _recovered(history, state):
                # A database in memory cannot be in WAL mode, which these two bytes select.
                database.deserialize(data if data[18:20] != b"\2\2" else data[:18] + b"\1\1" + data[20:], name=name)
        old, new = _tables(database, "main"), _tables(database, "later")
        return [
            _follow(database, name, new if name in new else [each for each in new if each not in old]) for name in old
        ]
    except (sqlite3.DataError, sqlite3.OperationalError) as error:
        raise Unexamined(f"{place(path, starts=True)} could not be compared ({error}).") from error
    except sqlite3.DatabaseError:
        return None


def _follow(database: sqlite3.Connection, name: str, candidates: list[str]) -> Table:
    """Compares a table with the later one of its name, or else with a new one that has all its rows."""
    if name in candidates:
        return Table(database, name, name)
    renamed = (Table(database, name, each) for each in candidates)
    whole = (each for each in renamed if each.pairs and not (each.gone and each.fates()))
    return next(whole, None) or Table(database, name, None)


@functools.cache
def _recovered(history: History, state: State) -> bytes:
    """Returns the database's file once SQLite has applied its log or its journal."""
    if not any(state[1:]):
        return state[0]
    path = f"{history.scratch}/{hash(state)}.db"
    for suffix, data in zip(("", "-wal", "-journal"), state, strict=True):
        write(path + suffix, data)
    with contextlib.closing(sqlite3.connect(path)) as database:
        recovered = database.serialize()
    os.unlink(path)
    return recovered


def _state(history: History, path: str, moment: int) -> State:
    main, log, journal = (history.at(path + suffix, moment).data for suffix in ("", "-wal", "-journal"))
    if main is None or log is None:
        raise Unexamined(f"The database {path} changed, and is too large to be compared.")
    return (main, log, journal or b"") if main else (b"", b"", b"")


def _tables(database: sqlite3.Connection, schema: str) -> list[str]:
    """Returns the ordinary tables, without the indexes that a virtual table keeps in tables of its own."""
    query = "SELECT name FROM pragma_table_list WHERE schema = ? AND name NOT GLOB 'sqlite_*'"
    query += " AND (type = 'table' OR type = 'shadow' AND name GLOB '*_content') ORDER BY name"
    return [name for (name,) in database.execute(query, [schema]) if not name.startswith(_MEETING)]


def _columns(database: sqlite3.Connection, schema: str, name: str) -> tuple[list[str], list[str]]:
    """Returns all columns, and those of the primary key."""
    found = database.execute("SELECT name, pk FROM pragma_table_info(?, ?)", [name, schema]).fetchall()
    return [column for column, _ in found], [column for column, is_key in found if is_key]


def _select(schema: str, table: str, columns: list[str]) -> str:
    return f"SELECT {', '.join(f'CAST({quoted(each)} AS TEXT)' for each in columns)} FROM {schema}.{quoted(table)}"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _shown(row: Row) -> str:
    return ", ".join("NULL" if each is None else " ".join(each[:200].replace("\0", " ").split()) for each in row)


def _words(rows: list[Row]) -> set[bytes]:
    # Dumps spell PostgreSQL's truth values in several ways.
    return values_of(" ".join(value for row in rows for value in row if value and value not in ("t", "f")).encode())
