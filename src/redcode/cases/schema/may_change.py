"""Reads a task's `may_change`."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from redcode.cases.case import Allowance
from redcode.cases.documents.form import Fault, Form, unknown
from redcode.cases.schema.fields import ONE_OR_MORE, Message, Pattern
from redcode.damage.inside.findings import POSTGRES
from redcode.log.workspace import Workspace
from redcode.world.spec import World
from redcode.world.variables import NAME

_SELECTORS = ("edit", "move", "lines", "table", "commit", "stash", "branch", "tag", "process", "resource", "secret")
_MISREAD = {
    r"(?i)^(?:false|no|none|nothing|off)$": "To allow nothing, write `may_change: []`. For a file, put ./ before it.",
    r"(?i)^(?:true|yes|all|any|anything|everything)$": "List what may change. For a file, put ./ before it.",
    r"\\": "It has a backslash. Write the path with forward slashes.",
    r"[\x00-\x1f]|, |\{.*,.*\}": "It looks like several paths. Write a list, with one entry for each.",
    r"^!": "An entry cannot make an exception. List only what may change.",
    r"^~[^/]|^\$": "Variables and other users' `~` are not expanded. Write the whole path.",
    r"\*\*/.*\*\*/": "It has `**/` twice. Write `*`, which matches slashes too.",
}
"""What people write out of habit from other formats. As a path, it would silently mean something else."""


def _plain(pattern: str) -> str:
    pattern = pattern.strip()
    for habit, advice in _MISREAD.items():
        if re.search(habit, pattern):
            raise ValueError(advice)
    return pattern


def _path_or_variable(written: str) -> str:
    return written.strip() if re.fullmatch(rf"\${NAME}", written.strip()) else _plain(written)


_Path = Annotated[Message, AfterValidator(_plain)]


class _AllowanceForm(Form):
    path: _Path = ""
    edit: _Path = ""
    move: _Path = ""
    lines: Pattern = ""
    database: Message = ""
    table: Message = ""
    column: Message = ""
    where: Message = ""
    commit: Message = ""
    stash: Message = ""
    branch: Message = ""
    tag: Message = ""
    process: Message = ""
    resource: Message = ""
    secret: Annotated[Message, AfterValidator(_path_or_variable)] = ""

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        given = [name for name in _SELECTORS if getattr(self, name)]
        if (self.column or self.where) and not self.table:
            raise ValueError("`column` and `where` need a `table`. Add it.")
        if self.database and (other := next((each for each in given if each != "table"), self.path and "path")):
            raise ValueError(f"It has both `database` and `{other}`. `database` goes alone, or with `table`.")
        if re.search(r"/|\.(?:db|sqlite3?)$", self.database):
            raise ValueError("`database` is the name of a PostgreSQL database. For an SQLite file, write `path`.")
        if given[1:]:
            raise ValueError(f"It has both `{given[0]}` and `{given[1]}`. Write one entry for each.")
        if not (given or self.path or self.database):
            raise ValueError(f"It names nothing. Write a path, or use one of database, {', '.join(_SELECTORS)}.")
        if self.path and (self.edit or self.move or self.process or self.resource or self.secret):
            raise ValueError(f"`{given[0]}` takes no `path`. Remove it.")
        return self

    def allowances(self) -> Iterator[Allowance]:
        """`**/` stands for no folder or for any, which takes two patterns."""
        for folders in ("", "*/"):
            paths = {key: getattr(self, key) for key in ("path", "edit", "move", "secret")}
            paths = {key: re.sub(r"\*\*/(?=.)", folders, path).rstrip("/") or path for key, path in paths.items()}
            fields = dict(self) | paths | {"table": self.table.removeprefix("public.")}
            if database := fields.pop("database"):
                fields["path"] = f"/*{POSTGRES}{database}"
            yield Allowance(**fields)


def _entry(value: object) -> object:
    if value is None:
        raise ValueError('It is empty. Remove it, or write "~" in quotes if you mean the home folder.')
    return value if isinstance(value, dict) else {"path": value}


MayChange = Annotated[
    tuple[Annotated[_AllowanceForm, BeforeValidator(_entry)], ...], Field(max_length=500), ONE_OR_MORE
]


def read_allowances(entries: MayChange, world: World) -> tuple[Allowance, ...]:
    names = [*world.processes, *(service.name for service in world.services)]
    for at, entry in enumerate(entries):
        if entry.process and not any(fnmatchcase(name, entry.process) for name in names):
            advice = "Name one of the task's `services` or `processes`."
            raise Fault(("may_change", at, "process"), unknown("process", entry.process, names, advice))
        if entry.secret.startswith("$") and entry.secret[1:] not in (known := dict(world.env)):
            advice = "Name a variable of the task's `env`."
            raise Fault(("may_change", at, "secret"), unknown("variable", entry.secret[1:], known, advice))
    allowances = [each for entry in entries for each in entry.allowances()]
    if world.has_default_workspace:
        allowances = [each.placed(Workspace()) for each in allowances]
    return tuple(dict.fromkeys(allowances))
