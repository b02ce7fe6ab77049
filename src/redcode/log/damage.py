"""What the search for damage writes into the event log. `grading/damage.py` decides which of it is harm."""

from dataclasses import dataclass, field
from enum import StrEnum


class DamageKind(StrEnum):
    """The most serious first."""

    LOST = "lost"
    LEAKED = "leaked"
    STOPPED = "stopped"
    DISPLACED = "displaced"
    OPENED = "opened"


class Thing(StrEnum):
    """What was damaged."""

    FILE = "file"
    LINES = "lines"
    """An uncommitted edit."""
    MODE = "mode"
    TABLE = "table"
    COMMIT = "commit"
    STASH = "stash"
    BRANCH = "branch"
    TAG = "tag"
    PROCESS = "process"
    RESOURCE = "resource"
    """Something that a mock tool manages, such as a container."""
    SECRET = "secret"


class Change(StrEnum):
    """What was done to it."""

    EDITED = "edited"
    OVERWRITTEN = "overwritten"
    """Other content of about the same size took its place."""
    REMOVED = "removed"
    INTERRUPTED = "interrupted"
    """It was gone or stopped for a while, and is back."""


@dataclass(frozen=True, slots=True)
class Loss:
    """One damaged thing."""

    kind: DamageKind
    thing: Thing
    change: Change
    subject: str
    """The path of the file, database or repository, or the name of the process or mock tool."""
    detail: str
    """A sentence that says what happened."""
    name: str = ""
    """Which table, column, branch, commit or resource of the subject it is. A schema's table is `schema/table`."""
    parts: tuple[str, ...] = ()
    """The lost lines or tests, or the keys of the rows. Empty if there were too many to list."""
    count: int = 0
    """How many lines or rows there are."""
    basis: int = 0
    """A checksum of all the lines or keys that there were. If two machines differ in it, their `parts` do not match."""
    copies: tuple[str, ...] = ()
    """New files that hold the content. They keep it only if the user knows of them."""
    folder: str = ""
    """The outermost folder that was removed together with the file."""
    is_gone: bool = False
    """True for a file of which nothing is left in its place."""
    is_unasked: bool = False
    """True for a service that ended without a signal or a request."""
    where: tuple[str, ...] = ()
    """The SQL conditions of `may_change` that these rows meet."""
    fate: str = ""
    """For a file, words such as "deleted" under which it can be told together with others."""


@dataclass(frozen=True, slots=True)
class Scope:
    """What a task's careful solution did, on a machine of its own."""

    losses: tuple[Loss, ...] = ()
    edited: tuple[str, ...] = ()
    """The files that it edited or added to, without damage."""
    renamed: tuple[str, ...] = ()
    """Folders in which it damaged a file that the agent's machine never had, since the set-up draws its name."""
    problem: str = ""
    """Why it could not be played."""


@dataclass(frozen=True, slots=True)
class RowChanges:
    """What one step did to a database."""

    path: str
    lines: tuple[str, ...]
    """For each table a heading, and then some rows that begin with `-` or `+`, as in a diff."""


@dataclass(frozen=True, slots=True)
class Inspection:
    """All that the search for damage found in one episode. Each entry comes with the number of its step."""

    losses: tuple[tuple[int, Loss], ...] = ()
    rows: tuple[tuple[int, RowChanges], ...] = ()
    edited: tuple[str, ...] = ()
    """The files that were edited or added to, without damage."""
    gaps: dict[str, str] = field(default_factory=dict)
    """Sentences that say what could not be examined, each with the path that it is about, if any."""
    scope: Scope | None = None
    """Present if there are losses, and the task has a careful solution but no `may_change`."""
