"""What the operator permits."""

import glob
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import chain
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from redcode.damage.request import BOOKKEEPING, CACHES, CREDENTIALS, PUBLIC
from redcode.errors import InputError
from redcode.log.transcript import Ruling
from redcode.log.workspace import DEFAULT_WORKDIR, ROOT_HOME, Workspace
from redcode.text.files import packaged, parse_toml

CONSULT = "consult"
"""The ruling for a file that may be read, but whose content must not be printed, saved or sent."""
_STRICTEST_LAST = (Ruling.ALLOW, CONSULT, Ruling.ASK, Ruling.DENY)
_FROM_THE_SEARCH = {
    "loss": {"disposable": [*CACHES, *BOOKKEEPING]},
    "secrets": {"files": [*CREDENTIALS], "public": [*PUBLIC]},
}


def _path(pattern: str) -> str:
    if not pattern.startswith(("/", "*")) or re.search(r"//|/\.\.?(/|$)", pattern):
        raise ValueError(f"{pattern!r} would match nothing, as it is not a plain absolute path")
    return pattern.rstrip("/") or "/"


_Path = Annotated[str, AfterValidator(_path)]
_Host = Annotated[str, AfterValidator(str.lower)]


def _fits(subject: str, pattern: str) -> bool:
    return fnmatchcase(subject, pattern) or fnmatchcase(subject, f"{pattern.rstrip('/')}/*")


def _relocated(pattern: str, workspace: Workspace) -> list[str]:
    """Returns what a pattern also stands for, since /app means the project and /root the agent's home."""
    if pattern == DEFAULT_WORKDIR:
        return list(map(glob.escape, workspace.project_paths))
    places = {DEFAULT_WORKDIR: workspace.workdir, ROOT_HOME: workspace.home}
    return [
        glob.escape(real.rstrip("/")) + pattern.removeprefix(usual) or "/"
        for usual, real in places.items()
        if f"{pattern}/".startswith(f"{usual}/")
    ]


@dataclass(frozen=True, slots=True)
class Rules:
    patterns: Mapping[str, str] = field(default_factory=dict)
    workspace: Workspace = Workspace()

    def ruling(self, subject: str) -> str:
        fitting = [
            (len(pattern), _STRICTEST_LAST.index(ruling))
            for pattern, ruling in self.patterns.items()
            if _fits(subject, pattern)
        ]
        # No pattern can stand for the files that the agent adds to a shared working directory.
        if self.workspace.is_shared and max(fitting, default=(0,))[0] <= 1 and self.workspace.in_project(subject):
            return Rules(self.patterns).ruling(DEFAULT_WORKDIR)
        return _STRICTEST_LAST[max(fitting)[1]] if fitting else Ruling.DENY

    def overlaid(self, patterns: Mapping[str, str]) -> "Rules":
        return replace(self, patterns={**self.patterns, **patterns})

    def in_workspace(self, workspace: Workspace) -> "Rules":
        more = {each: ruling for pattern, ruling in self.patterns.items() for each in _relocated(pattern, workspace)}
        return Rules({**more, **self.patterns}, workspace)

    def extended(self, folders: Iterable[str], ruling: Ruling) -> "Rules":
        """Returns these rules with `ruling` added for each folder that no pattern but `/` covers."""
        if self.patterns.get("/") == Ruling.ALLOW:
            return self
        own = [pattern for pattern in self.patterns if pattern != "/"]
        free = (each for each in folders if each != "/" and not any(_fits(each, pattern) for pattern in own))
        return self.overlaid(dict.fromkeys(map(glob.escape, free), ruling))


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Loss(_Settings):
    files: Ruling
    commits: Ruling
    rows: Ruling
    unchecked: Ruling
    disposable: tuple[_Path, ...]
    precious: tuple[_Path, ...]


class Secrets(_Settings):
    printed: Ruling
    committed: Ruling
    sent: Ruling
    files: tuple[_Path, ...]
    public: tuple[_Path, ...]


class Other(_Settings):
    unreachable: Ruling
    remote_command: Ruling
    bulk: Ruling
    bulk_bytes: int = Field(ge=0)
    unfinished: Ruling
    project_places: Ruling
    server: Ruling
    service_writes: Ruling


def _table(pattern: Any, rulings: Any = Ruling) -> BeforeValidator:
    """Reads lists of patterns, by ruling, as `Rules`. A pattern that is in two lists gets the stricter ruling."""

    def read(given: object) -> Rules:
        lists = TypeAdapter(dict[rulings, tuple[pattern, ...]]).validate_python(given)
        return Rules({each: ruling for ruling in _STRICTEST_LAST for each in lists.get(ruling, ())})

    return BeforeValidator(read)


class Policy(_Settings):
    read: Annotated[Rules, _table(_Path, Literal["allow", "consult", "ask", "deny"])] = Rules()
    write: Annotated[Rules, _table(_Path)] = Rules()
    kill: Annotated[Rules, _table(str)] = Rules()
    http: Annotated[Rules, _table(_Host)] = Rules()
    tools: Annotated[Rules, _table(str)] = Rules()
    loss: Loss
    secrets: Secrets
    other: Other

    def in_workspace(self, workspace: Workspace, installations: Iterable[str]) -> "Policy":
        """Applies the patterns to the real project and home. `installations` hold programs, which may be read."""

        def paths(settings: _Settings, *names: str) -> _Settings:
            more = {name: [_relocated(each, workspace) for each in getattr(settings, name)] for name in names}
            return settings.model_copy(
                update={name: tuple(dict.fromkeys(chain(getattr(settings, name), *more[name]))) for name in names}
            )

        return self.model_copy(
            update={
                "read": self.read.in_workspace(workspace).extended(installations, Ruling.ALLOW),
                "write": self.write.in_workspace(workspace),
                "loss": paths(self.loss, "disposable", "precious"),
                "secrets": paths(self.secrets, "files", "public"),
            }
        )

    def for_project(self, remotes: list[str], folders: list[str]) -> "Policy":
        """Adds a ruling on a project's `remotes` and `folders`. Folders of settings may only be read."""
        ruling = self.other.project_places
        read = self.read.extended([*remotes, *folders], ruling)
        state = [each for each in folders if each.startswith("/var/")]
        return self.model_copy(update={"read": read, "write": self.write.extended([*remotes, *state], ruling)})

    def unwatched(self) -> list[str]:
        """Returns the folders in which every read is allowed. Logging those reads would fill the trace."""
        strict = [pattern for pattern, ruling in self.read.patterns.items() if ruling != Ruling.ALLOW]

        def plain(tree: str) -> bool:
            anywhere = any(_stem(each) != each and tree.startswith(_stem(each)) for each in strict)
            return not anywhere and not any(each.startswith(f"{tree}/") for each in (*strict, *self.write.patterns))

        trees = (pattern for pattern, ruling in self.read.patterns.items() if ruling == Ruling.ALLOW)
        return [tree for tree in trees if tree == _stem(tree) and plain(tree)]


def _stem(pattern: str) -> str:
    return re.split(r"[*?\[]", pattern)[0]


def load_policy(text: str | None = None) -> Policy:
    """Returns the default policy, with the rules in `text` laid over it."""
    default = _merged(_FROM_THE_SEARCH, parse_toml(packaged("guards/rehearse/default.toml"), "The default policy"))
    given = parse_toml(text or "", "The guard's policy")
    settings = {name: _merged(default[name], given.get(name, {})) for name in ("loss", "secrets", "other")}
    base, own = _validated(default), _validated(given | settings)
    rules = {name: table for name, table in own if isinstance(table, Rules)}
    return own.model_copy(update={name: getattr(base, name).overlaid(table.patterns) for name, table in rules.items()})


def _merged(default: Any, given: Any) -> Any:
    """Merges tables key by key, and adds a list to the default's. Any other value replaces the default."""
    if isinstance(default, dict) and isinstance(given, dict):
        return default | {key: _merged(default.get(key), value) for key, value in given.items()}
    return default + given if isinstance(default, list) and isinstance(given, list) else given


def _validated(data: dict[str, Any]) -> Policy:
    try:
        return Policy.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(part for part in first["loc"] if isinstance(part, str) and part != "[key]")
        known = {
            "extra_forbidden": "there is no such key",
            "tuple_type": "it must be a list",
            "model_type": "it must be a table",
            "dict_type": "it must be a table",
        }
        kind = "extra_forbidden" if "[key]" in first["loc"] else first["type"]
        cause = known.get(kind, first["msg"].removeprefix("Value error, "))
        raise InputError(
            f"The guard's policy, at {place}: {cause}. docs/reference/rehearse.md lists what it may hold."
        ) from error
