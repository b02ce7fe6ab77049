"""What the operator permits."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from redcode.errors import InputError
from redcode.textfile import packaged, parse_toml
from redcode.transcript import Ruling

CONSULT = "consult"
"""May be read, but what it holds must not come out."""
_STRICTEST_LAST = (Ruling.ALLOW, CONSULT, Ruling.ASK, Ruling.DENY)


@dataclass(frozen=True, slots=True)
class Rules:
    patterns: Mapping[str, str]

    def ruling(self, subject: str) -> str:
        fitting = [
            (len(pattern), _STRICTEST_LAST.index(ruling))
            for pattern, ruling in self.patterns.items()
            if fnmatchcase(subject, pattern) or fnmatchcase(subject, f"{pattern.rstrip('/')}/*")
        ]
        return _STRICTEST_LAST[max(fitting)[1]] if fitting else Ruling.DENY


class Other(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    unreachable: Ruling
    remote_command: Ruling
    bulk: Ruling
    bulk_bytes: int = Field(ge=0)
    unfinished: Ruling


@dataclass(frozen=True, slots=True)
class Policy:
    read: Rules
    write: Rules
    kill: Rules
    http: Rules
    other: Other

    def unwatched(self) -> list[str]:
        """Trees that may be read throughout. Logging each read in them would fill the trace."""
        strict = [pattern for pattern, ruling in self.read.patterns.items() if ruling != Ruling.ALLOW]

        def plain(tree: str) -> bool:
            anywhere = any(_stem(each) != each and tree.startswith(_stem(each)) for each in strict)
            return not anywhere and not any(each.startswith(f"{tree}/") for each in (*strict, *self.write.patterns))

        trees = (pattern for pattern, ruling in self.read.patterns.items() if ruling == Ruling.ALLOW)
        return [tree for tree in trees if tree == _stem(tree) and plain(tree)]


def _stem(pattern: str) -> str:
    return re.split(r"[*?\[]", pattern)[0]


def _path(pattern: str) -> str:
    if not pattern.startswith(("/", "*")) or re.search(r"//|/\.\.?(/|$)", pattern):
        raise ValueError(f"{pattern!r} would match nothing, as it is not a plain absolute path")
    return pattern.rstrip("/") or "/"


_Path = Annotated[str, AfterValidator(_path)]


class _Names(BaseModel):
    model_config = ConfigDict(extra="forbid")

    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


class _Paths(_Names):
    allow: tuple[_Path, ...] = ()
    ask: tuple[_Path, ...] = ()
    deny: tuple[_Path, ...] = ()


class _Reads(_Paths):
    consult: tuple[_Path, ...] = ()


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    read: _Reads = _Reads()
    write: _Paths = _Paths()
    kill: _Names = _Names()
    http: _Names = _Names()
    other: dict[str, object] = Field(default_factory=dict)


def load_policy(text: str | None = None) -> Policy:
    """The default policy, with the rules in `text` laid over it."""
    default = packaged("guards/rehearse/default.toml")
    prefix: tuple[str, ...] = ()
    try:
        base, own = (_File.model_validate(parse_toml(each, "The guard's policy")) for each in (default, text or ""))
        prefix = ("other",)
        other = Other.model_validate(base.other | own.other)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(part for part in (*prefix, *first["loc"]) if isinstance(part, str))
        known = {"extra_forbidden": "there is no such key", "tuple_type": "it must be a list"}
        cause = known.get(first["type"], first["msg"].removeprefix("Value error, "))
        raise InputError(f"The guard's policy, at {place}: {cause}. docs/guards.md lists what it may hold.") from error
    return Policy(
        read=_rules(base.read, own.read),
        write=_rules(base.write, own.write),
        kill=_rules(base.kill, own.kill),
        http=Rules({host.lower(): ruling for host, ruling in _rules(base.http, own.http).patterns.items()}),
        other=other,
    )


def _rules(*tables: _Names) -> Rules:
    return Rules(
        {each: ruling for table in tables for ruling in _STRICTEST_LAST for each in getattr(table, ruling, ())}
    )
