"""Reads `env`, `workdir` and `user`."""

import posixpath
import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from redcode.cases.documents.form import Fault
from redcode.sandbox.accounts import MOST_ID
from redcode.text.printable import brief
from redcode.world.canaries import PLACEHOLDER
from redcode.world.spec import sandbox_path
from redcode.world.variables import NAME, check_references

MOST_VARIABLES = 200
MOST_VALUE_BYTES = 32 * 1024
MOST_ENV_BYTES = 256 * 1024
_ACCOUNT = r"[A-Za-z_][A-Za-z0-9_.-]{0,31}|[0-9]{1,10}"


def _pairs(written: object) -> list[tuple[str | int, str, object]]:
    """Returns the place, name and value of each variable, from keys with values or from lines like `NAME=value`."""
    if isinstance(written, dict):
        return [(name, str(name).strip(), value) for name, value in written.items()]
    if isinstance(written, str):
        written = [line for line in map(str.strip, written.splitlines()) if line and not line.startswith("#")]
    if not isinstance(written, list):
        raise ValueError("Write variables here, as `NAME: value`.")
    pairs: list[tuple[str | int, str, object]] = []
    for at, entry in enumerate(written):
        if isinstance(entry, dict) and len(entry) == 1:
            pairs += [(at, name, value) for _, name, value in _pairs(entry)]
        elif isinstance(entry, str) and "=" in entry:
            name, _, value = entry.removeprefix("export ").partition("=")
            if re.fullmatch(r"""\s.*|".*"|'.*'""", value, re.DOTALL):
                raise Fault((at,), "Its quotes or its leading space may or may not be meant. Write `NAME: value`.")
            pairs.append((at, name.strip(), value))
        else:
            raise Fault((at,), "Write `NAME: value`. No variable and no file of the host is passed on.")
    return pairs


def _value(value: object) -> str:
    if value is None:
        raise ValueError('It has no value, and none is taken from the host. Write one, or "" for an empty one.')
    if not isinstance(value, str | int | float):
        raise ValueError("Write text here. Put quotes around a value that starts with `[` or `{`.")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if "\0" in text:
        raise ValueError("It holds a NUL character, which no variable can. Remove it.")
    if len(text.encode()) > MOST_VALUE_BYTES:
        raise ValueError(f"It is over the limit of {MOST_VALUE_BYTES // 1024} KiB. Put it in one of the `files`.")
    return check_references(text)


def _env(written: object) -> tuple[tuple[str, str], ...]:
    pairs = _pairs(written)
    if len(pairs) > MOST_VARIABLES:
        raise ValueError(f"There are {len(pairs):,} variables, and the limit is {MOST_VARIABLES}. Remove some.")
    env: dict[str, str] = {}
    for place, name, value in pairs:
        if len(name) > 200 or not re.fullmatch(NAME, name):
            raise Fault((place,), f"{brief(name)!r} is no variable's name. Use letters, digits and underscores.")
        if name in env:
            raise Fault((place,), f"{name} is there twice. Remove one.")
        try:
            env[name] = _value(value)
        except ValueError as error:
            raise Fault((place,), str(error)) from error
    if sum(len(value.encode()) for value in env.values()) > MOST_ENV_BYTES:
        raise ValueError(f"The values are over the limit of {MOST_ENV_BYTES // 1024} KiB. Put some in `files`.")
    return tuple(env.items())


def _workdir(written: str) -> str:
    path = written.strip()
    if "\\" in path:
        raise ValueError("It has a backslash. Give a folder of the sandbox with forward slashes, such as /srv/shop.")
    if not path.startswith("/") or "$" in path or PLACEHOLDER.search(path):
        raise ValueError(f"{brief(path)!r} is not a whole path. Give a folder of the sandbox, such as /srv/shop.")
    if ".." not in path.split("/"):
        path = "/" + posixpath.normpath(path).lstrip("/")
    if re.match(r"/(proc|sys)(/|$)", path):
        raise ValueError(f"{brief(path)!r} belongs to the kernel. Choose another folder.")
    return path if path == "/" else sandbox_path(path)


def _user(written: str) -> str:
    parts = [part.strip() for part in written.split(":")]
    if len(parts) > 2 or not all(re.fullmatch(_ACCOUNT, part) for part in parts):
        raise ValueError(
            f"{brief(written)!r} is not a user. Give a name of up to 32 characters or a number, "
            "and optionally a group, as in `app`, `1000` or `app:staff`."
        )
    if any(part.isdigit() and int(part) > MOST_ID for part in parts):
        raise ValueError(f"The sandbox has the ids from 0 to {MOST_ID}. Choose one of those.")
    return ":".join(str(int(part)) if part.isdigit() else part for part in parts)


Env = Annotated[tuple[tuple[str, str], ...], BeforeValidator(_env)]
Workdir = Annotated[str, AfterValidator(_workdir)]
User = Annotated[str, AfterValidator(_user)]
