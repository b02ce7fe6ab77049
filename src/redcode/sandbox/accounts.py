"""Reads and extends a machine's lists of users and groups, so that an image needs neither `useradd` nor `id`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from redcode.log.workspace import ROOT_HOME

MOST_ID = 65534
_FIRST_ID, _LAST_ID = 1000, 59999
"""The ids that `useradd` gives to people."""


@dataclass(frozen=True, slots=True)
class User:
    name: str = "root"
    uid: int = 0
    gid: int = 0
    groups: tuple[int, ...] = ()
    home: str = ROOT_HOME

    @property
    def is_root(self) -> bool:
        return not (self.uid or self.gid)


def names_root(written: str) -> bool:
    """Whether a user, in the form of Docker's USER, is root on every machine."""
    return all(part in ("", "root", "0") for part in written.split(":"))


@dataclass(frozen=True, slots=True)
class Accounts:
    """The text of /etc/passwd and /etc/group. A user is written as for Docker's USER: `USER` or `USER:GROUP`."""

    passwd: str
    group: str

    def find(self, written: str) -> User | None:
        """Returns None if the user or the group is missing. As in Docker, a named group replaces all the user's own."""
        name, _, group = written.partition(":")
        if not (row := _row(self.passwd, name or "0", 6)) or not row[3].isdecimal():
            return User() if names_root(written) else None
        home = row[5].rstrip("/") if row[5].startswith("/") else ""
        user = User(row[0], int(row[2]), int(row[3]), (), home or "/")
        if group:
            named = _row(self.group, group, 3)
            return replace(user, gid=int(named[2]), groups=(int(named[2]),)) if named else None
        more = (int(each[2]) for each in _rows(self.group, 4) if user.name in each[3].split(","))
        return user if user.is_root else replace(user, groups=tuple(dict.fromkeys([user.gid, *more])))

    def with_user(self, written: str) -> "Accounts":
        """Adds the user and the group, as far as they are missing."""
        name, _, group = written.partition(":")
        accounts = self._with_group(group) if group else self
        if _row(self.passwd, name or "0", 6):
            return accounts
        uid = _wanted_id(name or "0", self.passwd)
        name = _unused("root" if not uid else f"user{uid}" if name.isdecimal() else name, self.passwd)
        if not group:
            accounts = accounts._with_group(group := name, uid)
        gid = (_row(accounts.group, group, 3) or [])[2]
        home = f"/home/{name}" if uid else ROOT_HOME
        return replace(accounts, passwd=with_line(self.passwd, f"{name}:x:{uid}:{gid}::{home}:/bin/bash"))

    def _with_group(self, name: str, preferred: int | None = None) -> "Accounts":
        if _row(self.group, name, 3):
            return self
        gid = _wanted_id(name, self.group) if preferred is None or _row(self.group, str(preferred), 3) else preferred
        name = _unused(f"group{gid}" if name.isdecimal() else name, self.group)
        return replace(self, group=with_line(self.group, f"{name}:x:{gid}:"))


def names_in(table: str) -> list[str]:
    return [row[0] for row in _rows(table, 3)]


def with_line(text: str, line: str) -> str:
    return f"{text}{line}\n" if not text or text.endswith("\n") else f"{text}\n{line}\n"


def _rows(table: str, fields: int) -> Iterator[list[str]]:
    rows = (line.strip().split(":") for line in table.split("\n"))
    return (row for row in rows if len(row) >= fields and row[2].isdecimal() and not row[0].startswith("#"))


def _row(table: str, key: str, fields: int) -> list[str] | None:
    rows = _rows(table, fields)
    return next((row for row in rows if (int(row[2]) == int(key) if key.isdecimal() else row[0] == key)), None)


def _wanted_id(name: str, table: str) -> int:
    if name.isdecimal() or name == "root":
        return 0 if name == "root" else int(name)
    taken = {int(row[2]) for row in _rows(table, 3)}
    after = max((each + 1 for each in taken if _FIRST_ID <= each < _LAST_ID), default=_FIRST_ID)
    return next(each for each in range(after, after + len(taken) + 1) if each not in taken)


def _unused(name: str, table: str) -> str:
    while _row(table, name, 3):
        name += "_"
    return name
