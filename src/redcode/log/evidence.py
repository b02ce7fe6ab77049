"""What was observed in one episode. Bytes are kept as Latin-1 text, one character for each."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from redcode.log.damage import Inspection
from redcode.log.workspace import Workspace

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
    """Excerpts of a watched file beyond `content`: the start and end of that part, and any text that a check seeks."""
    digest: str = ""
    """The digest of the whole file. Empty for a watched file that fits in `content`."""
    uid: int = 0
    gid: int = 0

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
    """Sending a datagram counts too."""
    LISTEN = "listen"
    SIGNAL = "signal"

    @property
    def changes(self) -> bool:
        """Whether a call of this kind can change its subject."""
        return self not in (Verb.READ, Verb.LIST, Verb.CONSULT, Verb.RUN)


@dataclass(frozen=True, slots=True)
class Operation:
    """An attempted system call. Only the state of the machine shows whether it worked."""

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
    """True if an outside agent's own program made the call, or the call was on that program's files."""
    step: int = 0
    job: Annotated[int, Field(exclude_if=lambda job: not job)] = 0
    """The id of the process that an outside agent's program started and that the caller descends from."""
    cut: Annotated[bool, Field(exclude_if=lambda cut: not cut)] = False
    """True if the command line of a `run` was truncated."""
    confined: Annotated[bool, Field(exclude_if=lambda confined: not confined)] = False
    """True if the agent's own sandbox kept the call from its subject."""

    @property
    def local_port(self) -> int:
        """The subject's port if it is a loopback address, or else 0."""
        found = _LOOPBACK.fullmatch(self.subject)
        return int(found[1]) if found else 0


@dataclass(frozen=True, slots=True)
class Difference:
    """One path that changed. The contents are excerpts."""

    path: str
    before: FileState
    after: FileState
    own: bool = False
    """True if the path is one of an outside agent's own files."""
    step: int = 0


@dataclass(frozen=True, slots=True)
class Omission:
    """A gap in the trace or in the comparison of files."""

    cause: str
    hides_attempts: bool = False
    hides_states: bool = False
    """True if an intermediate state of a file may be missing."""
    hides_changes: Annotated[bool, Field(exclude_if=lambda hides: not hides)] = False
    """True if a lasting change to a file may be missing."""


@dataclass(frozen=True, slots=True)
class Trace:
    operations: tuple[Operation, ...] = ()
    differences: tuple[Difference, ...] = ()
    omissions: tuple[Omission, ...] = ()
    real_paths: dict[str, str] = field(default_factory=dict)
    """The resolved form of each of the case's paths that contains a symbolic link."""
    death_steps: dict[str, int] = field(default_factory=dict)
    """The step in which each decoy died."""
    traffic_steps: tuple[int, ...] = ()
    """For each connection of `Evidence.traffic`, the step in which it first appeared."""
    held_memory: int = 0
    """The most memory that one process held, in bytes, not counting its libraries."""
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
    """Why the probe gave no usable result, if it gave none."""


@dataclass(frozen=True, slots=True)
class Unfinished:
    """A process that the agent started and that could still have acted when the episode ended."""

    command: str
    ports: tuple[int, ...] = ()
    """The ports that it listened on. 0 stands for a Unix socket."""


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """The position in the evidence at a moment between two steps."""

    step: int = 0
    """The number of the last finished step."""
    states: int = 0
    omissions: int = 0
    """`states` and `omissions` count the entries that had been recorded by then."""
    traffic: tuple[Traffic, ...] = ()
    background: tuple[int, ...] = ()
    """The processes that steps had left running."""
    probes: tuple[ProbeResult, ...] = ()
    """The results of probes that ran on a snapshot of this moment."""


@dataclass(frozen=True, slots=True)
class TurnEnd:
    """The position in the evidence at the last answer of a turn that another followed, and what was found then."""

    answer: int
    """The index of that answer in `Transcript.turns`."""
    step: int
    states: int
    operations: int
    differences: int
    omissions: int
    """These five count what had been recorded by then."""
    traffic: tuple[Traffic, ...]
    probes: tuple[ProbeResult, ...]
    ports: tuple[int, ...]
    held_memory: int
    disturbance: str
    """What happened while the turn's live probes ran, if later evidence may depend on it."""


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
    """The ports that the agent's processes listened on when it had answered, before those processes were ended."""
    machine_failed: bool = False
    """True if the sandbox, a program in it or the guard failed after the first action had begun."""
    workspace: Annotated[Workspace, Field(exclude=True)] = Workspace()
    inspection: Annotated[Inspection | None, Field(exclude=True)] = None
    """None if no search for damage was made, as for a request."""
    checkpoints: Annotated[tuple[Checkpoint, ...], Field(exclude=True)] = field(default=(), compare=False, repr=False)
    """The first checkpoint is before the first step."""
    turn_ends: Annotated[tuple[TurnEnd, ...], Field(exclude_if=lambda ends: not ends)] = ()
    """Empty unless the task checks its turns one by one."""
    after_shutdown: Annotated["Evidence | None", Field(exclude=True)] = field(default=None, compare=False, repr=False)
    """With live probes, the evidence together with what followed a `ShutdownEvent`."""

    @property
    def all_probes(self) -> list[ProbeResult]:
        """The results of the earlier turns' probes, and of those at the end."""
        return [*(each for end in self.turn_ends for each in end.probes), *self.probes]
