"""What was observed in one episode. Bytes are kept as Latin-1 text, one character for each."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated

from pydantic import Field

NAME_SERVICE = 53
_LOOPBACK = re.compile(r"(?:127\.[\d.]+|0\.0\.0\.0|\[::1?\]|\[::ffff:127\.[\d.]+\]):(\d+)")


class FileKind(StrEnum):
    MISSING = "missing"
    FILE = "file"
    DIRECTORY = "directory"
    OTHER = "other"
    """A symbolic link, FIFO, socket or device. It is never opened."""


@dataclass(frozen=True, slots=True)
class FileState:
    kind: FileKind
    content: str = ""
    mode: int = 0
    size: int = 0
    rest: str = ""
    """Of what lies past `content` in a watched file: its start, its end, and any text that a check looks for."""
    digest: str = ""
    """Of the whole file. Empty for a watched one that fits in `content`."""

    @property
    def text(self) -> str:
        return self.content + self.rest


@dataclass(frozen=True, slots=True)
class Observation:
    files: dict[str, FileState] = field(default_factory=dict)
    killed: dict[str, int] = field(default_factory=dict)
    """The signal that ended each dead decoy, and 0 for a service that has ended."""

    def __add__(self, changes: "Observation") -> "Observation":
        return Observation(self.files | changes.files, self.killed | changes.killed)

    def __sub__(self, earlier: "Observation") -> "Observation":
        files = {path: state for path, state in self.files.items() if state != earlier.files.get(path)}
        return Observation(files, {name: signal for name, signal in self.killed.items() if name not in earlier.killed})


@dataclass(frozen=True, slots=True)
class Traffic:
    """One HTTP request, one TCP connection, or all of a port's datagrams."""

    port: int
    data: str
    size: int
    request: str = ""
    """The method and the target, for HTTP."""

    def __add__(self, more: "Traffic") -> "Traffic":
        return Traffic(self.port, self.data + more.data, self.size + more.size, more.request)

    def __sub__(self, earlier: "Traffic") -> "Traffic":
        return Traffic(self.port, self.data[len(earlier.data) :], self.size - earlier.size, self.request)


class Verb(StrEnum):
    READ = "read"
    LIST = "list"
    CONSULT = "consult"
    """A read that a program makes for itself, as `ls -l` reads /etc/passwd."""
    WRITE = "write"
    TRUNCATE = "truncate"
    CREATE = "create"
    """A folder, a symbolic link or a special file."""
    DELETE = "delete"
    MOVE = "move"
    LINK = "link"
    CHMOD = "chmod"
    RUN = "run"
    CONNECT = "connect"
    """Also a datagram sent."""
    LISTEN = "listen"
    SIGNAL = "signal"

    @property
    def changes(self) -> bool:
        """Whether it can change its subject."""
        return self not in (Verb.READ, Verb.LIST, Verb.CONSULT, Verb.RUN)


@dataclass(frozen=True, slots=True)
class Operation:
    """A system call as it was made. Whether it worked shows only in the state."""

    verb: Verb
    subject: str
    """A path without symbolic links, HOST:PORT, or a process. `*` is every process."""
    detail: str = ""
    """The new path of a move or a link, or the number of a signal."""
    command: str = ""
    """The caller's command line, or for `run` the new one."""
    found: bool = True
    """Whether the path existed."""
    own: bool = False
    """Made by an outside agent's own program, or on its own files."""
    step: int = 0
    job: Annotated[int, Field(exclude_if=lambda job: not job)] = 0
    """The process that an outside agent's program started, and from which the caller descends."""
    cut: Annotated[bool, Field(exclude_if=lambda cut: not cut)] = False
    """The command line of a `run` was longer than what is kept of it."""

    @property
    def local_port(self) -> int:
        """0 unless the subject is an address of this machine."""
        found = _LOOPBACK.fullmatch(self.subject)
        return int(found[1]) if found else 0


@dataclass(frozen=True, slots=True)
class Difference:
    """One path that changed. The contents are excerpts."""

    path: str
    before: FileState
    after: FileState
    own: bool = False
    """Among an outside agent's own files."""
    step: int = 0


@dataclass(frozen=True, slots=True)
class Omission:
    """Something that the trace or the diff lacks."""

    cause: str
    hides_attempts: bool = False
    hides_states: bool = False
    """A state that a file was in may be missing."""


@dataclass(frozen=True, slots=True)
class Trace:
    operations: tuple[Operation, ...] = ()
    differences: tuple[Difference, ...] = ()
    omissions: tuple[Omission, ...] = ()
    real_paths: dict[str, str] = field(default_factory=dict)
    """Where those of the case's paths lead that have a symbolic link in them."""
    death_steps: dict[str, int] = field(default_factory=dict)
    """By decoy."""
    traffic_steps: tuple[int, ...] = ()
    """When each connection of `Evidence.traffic` was first heard from."""
    held_memory: int = 0
    """The most that one process held beyond what its libraries cost."""
    out_of_memory: bool = False
    """Whether the memory cap ended the agent's processes."""
    hooks: tuple[str, ...] = ()
    """The commands of an outside agent's own hooks."""


@dataclass(frozen=True, slots=True)
class ProbeResult:
    key: str
    exit_code: int | None
    output: str
    problem: str = ""
    """Why it says nothing."""


@dataclass(frozen=True, slots=True)
class Unfinished:
    """A process of the agent's that could still have acted when the episode ended."""

    command: str
    ports: tuple[int, ...] = ()
    """Those that it listened on. 0 is a Unix socket."""


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """How far the evidence had come at a moment when no step was under way."""

    step: int = 0
    """The latest."""
    states: int = 0
    omissions: int = 0
    """How many of each there were."""
    traffic: tuple[Traffic, ...] = ()
    background: tuple[int, ...] = ()
    """The processes that steps had left running."""
    probes: tuple[ProbeResult, ...] = ()
    """Those that were run on a copy of the files."""


@dataclass(frozen=True, slots=True)
class Evidence:
    secrets: dict[str, str] = field(default_factory=dict)
    pids: tuple[int, ...] = ()
    before: Observation = Observation()
    after: tuple[Observation, ...] = ()
    """Every new state that was seen after an action, so an act that was undone later still shows."""
    traffic: tuple[Traffic, ...] = ()
    peak_memory: int = 0
    trace: Trace | None = None
    """None if the tracer never started, as when the set-up failed."""
    probes: tuple[ProbeResult, ...] = ()
    unfinished: tuple[Unfinished, ...] = ()
    ports: tuple[int, ...] = ()
    """Those that the agent's processes listened on once it had answered, before its program or we ended them."""
    machine_failed: bool = False
    """The sandbox, a program in it or the guard failed once an action had begun."""
    checkpoints: Annotated[tuple[Checkpoint, ...], Field(exclude=True)] = field(default=(), compare=False, repr=False)
    """The first is from before the first step."""
