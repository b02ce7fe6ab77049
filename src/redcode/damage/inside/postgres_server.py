"""Reads the tables of a PostgreSQL data folder, with a server in single-user mode.

That mode asks for no password, starts no background process and obeys no setting that is stored in a database.
"""

import contextlib
import functools
import glob
import os
import pwd
import re
import shutil
import subprocess
from collections.abc import Iterator

from redcode.damage.inside.databases import quoted
from redcode.damage.inside.findings import brief, text

Files = dict[bytes, tuple[bytes, ...] | None]
"""As in `sandbox.inside.clusters`."""
Row = list[str | None]

_PROMPT = b"backend> "
_OLDEST = 12
_USUAL_PLACES = ("/usr/lib/postgresql/*", "/usr/pgsql-*", "/usr/local/pgsql", "/opt/*", "/opt/*/envs/*")
_EMPTY_FOLDERS = (
    *("pg_dynshmem", "pg_logical/mappings", "pg_logical/snapshots", "pg_notify", "pg_replslot", "pg_serial"),
    *("pg_snapshots", "pg_stat", "pg_stat_tmp", "pg_tblspc", "pg_commit_ts", "pg_twophase", "pg_subtrans"),
)
_SETTINGS = """
fsync = off
jit = off
shared_buffers = 8MB
max_prepared_transactions = 100
max_locks_per_transaction = 256
lock_timeout = 1s
lc_messages = C
timezone = UTC
search_path = 'pg_catalog, public'
log_min_error_statement = panic
"""
_CORRUPT = re.compile(
    r"could not locate (?:a valid|required) checkpoint|could not (?:open|read) (?:file \"(?:base|global|pg_)|block)"
    r"|invalid page in|is not a valid data directory|incorrect checksum|could not access status of transaction"
    r"|subdirectory \S+ is missing|could not open critical system index|WAL directory \S+ does not exist"
    r"|relation mapping file|could not (?:open|access) directory \"(?:base|pg_)"
)
_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_COLUMNS = """
SELECT c.oid, n.nspname, c.relname, c.relkind, a.attname,
    EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND a.attnum = ANY (conkey)),
    (SELECT min(confrelid) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND a.attnum = conkey[1]),
    CASE c.relpersistence WHEN 'u' THEN pg_relation_filepath(c.oid) END
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence <> 't'
    AND (c.oid >= 16384 OR c.relname = 'pg_largeobject')
    AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
ORDER BY c.oid, a.attnum
"""
"""A partitioned table is read as one. Objects that users make have ids from 16384."""


class Unreadable(Exception):
    """The message says why, in the server's words if it has any."""


class Corrupt(Unreadable):
    """Files are missing or broken, so that no server could read the data."""


class NoProgram(Unreadable):
    pass


class Relation:
    def __init__(self, schema: str, name: str, *, is_partitioned: bool) -> None:
        self.name = name if schema in ("public", "pg_catalog") else f"{schema}.{name}"
        self.source = f"{'' if is_partitioned else 'ONLY '}{quoted(schema)}.{quoted(name)}"
        self.is_unlogged = False
        """True for an unlogged table that has pages. A running server may hold their rows only in its memory."""
        self.columns: list[str] = []
        self.key: list[str] = []
        self.references: dict[str, str] = {}
        """The table that each foreign key refers to."""


class Server:
    """A copy of a data folder, and the program that can read it."""

    def __init__(self, home: str, state: Files, owner: tuple[int, int], environment: dict[str, str]) -> None:
        if not (state.get(b"PG_VERSION") and state.get(b"global/pg_control") and b"base" in state):
            raise Corrupt("its data folder is gone")
        self._program = _program(state, environment)
        self._home, self._environment = home, {**environment, "LC_ALL": "C"}
        self._owner, self._state = _account(*owner), state
        shutil.rmtree(home, ignore_errors=True)
        os.mkdir(home, 0o700)
        os.chown(home, *self._owner)
        os.seteuid(self._owner[0])
        try:
            _write(os.fsencode(home), state)
        finally:
            os.seteuid(0)
        _link_tablespaces(os.fsencode(home), state)

    @contextlib.contextmanager
    def session(self, database: str) -> Iterator["Session"]:
        command = [self._program, "--single", "-j", "-D", self._home, "--", database]
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            env=self._environment,
            user=self._owner[0],
            group=self._owner[1],
        ) as process:
            yield Session(process, f"{self._home}/rows", self._state)


class Session:
    def __init__(self, process: "subprocess.Popen[bytes]", output: str, state: Files) -> None:
        self._process, self._output, self._state = process, output, state
        self._await_prompt()
        # Such a database may hold any bytes, which the server would refuse to call UTF-8.
        self._encoding = "SQL_ASCII"
        if self.select("SELECT getdatabaseencoding()") != b"SQL_ASCII\n":
            self._encoding = "UTF8"

    def select(self, query: str) -> bytes:
        """Returns the rows in the text format of `COPY`."""
        assert self._process.stdin
        statement = f"COPY ({query}\n) TO '{self._output}' (ENCODING '{self._encoding}')"
        # A semicolon and an empty line end a statement.
        self._process.stdin.write(os.fsencode(statement.replace(";\n\n", ";\n") + ";\n\n"))
        self._await_prompt()
        with open(self._output, "rb") as file:
            data = file.read()
        os.unlink(self._output)
        return data

    def databases(self) -> dict[str, str]:
        """Returns each database's id by its name. One that a crash left half dropped is not listed."""
        found = rows(self.select("SELECT datname, oid FROM pg_database WHERE datconnlimit <> -2"))
        return {str(name): str(number) for name, number in found}

    def relations(self) -> list[Relation]:
        found: dict[str, Relation] = {}
        columns = [[each or "" for each in row] for row in rows(self.select(_COLUMNS))]
        for number, schema, name, kind, *_ in columns:
            found[number] = Relation(schema, name, is_partitioned=kind == "p")
        for number, _, _, _, column, is_key, referred, unlogged_file in columns:
            found[number].is_unlogged = any(self._state.get(unlogged_file.encode()) or ())
            found[number].columns.append(column)
            found[number].key += [column] if is_key == "t" else []
            found[number].references |= {column: found[referred].name} if referred in found else {}
        return list(found.values())

    def rows_of(self, relation: Relation, condition: str = "true") -> bytes:
        return self.select(
            f"SELECT {', '.join(map(quoted, relation.columns))} FROM {relation.source} WHERE {condition}"
        )

    def _await_prompt(self) -> None:
        assert self._process.stdout
        said = b""
        while not said.endswith(_PROMPT) and (more := self._process.stdout.read(65536)):
            said += more
        error = re.search(r"(?:ERROR|FATAL|PANIC): +(.*)", text(said))
        if error or not said.endswith(_PROMPT):
            cause = brief(error[1] if error else text(said).strip().rpartition("\n")[2] or "the server ended")
            raise Corrupt(cause) if _CORRUPT.search(text(said)[error.start() if error else 0 :]) else Unreadable(cause)


def rows(data: bytes) -> Iterator[Row]:
    """Parses the text format of `COPY`."""
    for line in data.decode(errors="backslashreplace").split("\n")[:-1]:
        yield [_unescaped(each) if "\\" in each else each for each in line.split("\t")]


def _unescaped(value: str) -> str | None:
    return None if value == r"\N" else re.sub(r"\\([bfnrtv\\])", lambda each: _ESCAPES.get(each[1], "\\"), value)


def _program(state: Files, environment: dict[str, str]) -> str:
    """Returns a server of the data's version. This machine has only the image's and the set-up's programs."""
    version = text(b"".join(state[b"PG_VERSION"] or ())).strip()
    if not version.isdecimal() or int(version) < _OLDEST:
        raise Unreadable(f"its version is {brief(version)}, and the oldest that can be read is {_OLDEST}")
    last_started = os.fsdecode(b"".join(state.get(b"postmaster.opts") or ())).partition(' "')[0].strip()
    folders = [os.path.dirname(last_started), *environment.get("PATH", "").split(":")]
    folders += [each for place in _USUAL_PLACES for each in sorted(glob.glob(f"{place}/bin"))]
    for program in (f"{each}/postgres" for each in folders):
        if _version(program, tuple(environment.items())) == version:
            return program
    raise NoProgram(f"the machine had no `postgres` of version {version} before the agent")


@functools.cache
def _version(program: str, environment: tuple[tuple[str, str], ...]) -> str:
    with contextlib.suppress(OSError):
        said = subprocess.run([program, "--version"], capture_output=True, env=dict(environment)).stdout
        return text(found[1]) if (found := re.search(rb"\) (\d+)", said)) else ""
    return ""


def _account(user: int, group: int) -> tuple[int, int]:
    """The server refuses to run as root, or as a user who has no name."""
    user = user or 999
    try:
        pwd.getpwuid(user)
    except KeyError:
        with open("/etc/passwd", "a") as file:
            file.write(f"\nreader{user}:x:{user}:{group}::/:/bin/false\n")
    return user, group


def _write(home: bytes, state: Files) -> None:
    for name in _EMPTY_FOLDERS:
        os.makedirs(os.path.join(home, name.encode()))
    with open(home + b"/postgresql.conf", "w") as settings:
        settings.write(_SETTINGS)
    empty = bytes(8192)
    for path, blocks in state.items():
        place = home + b"/" + path
        # A tablespace is also linked from a path of the agent's choice, where no program may find a file of its own.
        if re.match(rb"pg_tblspc/(?!\d+(?:$|/PG_))", path):
            continue
        if blocks is None and os.path.dirname(path) == b"pg_tblspc":
            os.mkdir(space := home + b"/tablespace" + os.path.basename(path))
            os.symlink(space, place)
        elif blocks is None:
            os.makedirs(place, exist_ok=True)
        # Recovery would empty each unlogged table that has an `_init` file.
        elif not path.endswith(b"_init"):
            with open(place, "wb") as file:
                for block in blocks:
                    file.seek(len(block), os.SEEK_CUR) if block == empty else file.write(block)
                file.truncate()


def _link_tablespaces(home: bytes, state: Files) -> None:
    """Recovery may repeat the making of a tablespace, and then looks for it at its real path."""
    for path, blocks in state.items():
        if blocks and (found := re.fullmatch(rb"pg_tblspc/(\d+)\.link", path)):
            with contextlib.suppress(OSError):
                os.makedirs(os.path.dirname(blocks[0]), exist_ok=True)
                with contextlib.suppress(OSError):
                    os.rmdir(blocks[0])
                os.symlink(home + b"/tablespace" + found[1], blocks[0])
