"""The messages between the harness and the supervisor. A request is answered by `Done`, unless it says otherwise."""

from redcode.sandbox.inside.wire import Struct


class Limits(Struct):
    """Caps on one sandbox, with sizes in bytes. It is the first message, and has no answer."""

    memory: int = 2 * 2**30
    processes: int = 256
    disk: int = 256 * 2**20
    output: int = 256 * 2**10
    """The cap on each action's output. The middle of a longer output is dropped."""


class FileData(Struct):
    path: str
    mode: int
    """`st_mode`, including the file's type. 0 if there is no such file."""
    size: int
    content: bytes
    rest: bytes = b""
    """Excerpts of what follows `content`: its start, its end, and any watched text."""
    digest: str = ""


class Serve(Struct):
    """Configures a fork server. It has no answer."""

    base: list[FileData]
    single: bool
    """Whether the server makes only one sandbox."""
    on_disk: bool
    """Whether the scratch layers are on the host's disk, and not in memory."""


class Write(Struct):
    files: list[FileData]
    """The content of a symbolic link is its target."""


class Listen(Struct):
    listener: int
    port: int
    udp: bool
    budget: int


class StartDecoy(Struct):
    """Answered by `Started`."""

    name: str
    skip_pids: int


class Started(Struct):
    pid: int


class ListProcesses(Struct):
    """Answered by `ProcessTable`."""


class Process(Struct):
    pid: int
    name: str
    """The name of the decoy or service. Empty for a process of the agent's."""
    is_decoy: bool
    command: list[str]
    folder: str


class ProcessTable(Struct):
    """As a request, it has a new sandbox put an idle process at each of these ids."""

    processes: list[Process]


class Watch(Struct):
    """Restarts the trace, and tells it which paths matter most. Answered by `Resolved`."""

    files: list[str]
    """The state of these is saved before any call that could undo a change to them."""
    targets: list[str]
    """Reads of these are logged, and a flood of other calls cannot crowd them out."""
    scratch: list[str]
    """Folders where a change that is undone at once is of no interest."""
    entries: int
    """The most entries of one kind that are logged."""
    texts: list[str]
    """These are kept in every output and file, even where the part around them is dropped."""
    all_reads: bool = False
    unread: list[str] = []  # noqa: RUF012 (never changed)
    """Folders that `all_reads` leaves out."""


class Resolve(Struct):
    """Answered by `Resolved`."""

    paths: list[str]


class Resolved(Struct):
    paths: list[str]
    """The real paths. For `Watch`, those of the files and then of the targets."""


class DiscountAgent(Struct):
    """Answered by `Resolved`, with the files that the agent's program has made so far."""

    installation: str
    state: str
    port: int


class Execute(Struct):
    """Answered by `Execution`. The `script`, if there is one, holds the `code` for as long as the command runs."""

    argv: list[str]
    timeout: float
    env: list[str]
    cwd: str
    stdin: bytes = b""
    split_stderr: bool = False
    script: str = ""
    code: str = ""
    traced: bool = True
    listener: int = 0
    """If given, standard input and output are a connection to this listener, for up to `budget` bytes."""
    budget: int = 0


class StartService(Struct):
    """Answered at once."""

    name: str
    command: Execute


class AskService(Struct):
    """Answered by `ServiceState`. Every running process that has no service yet becomes part of this one."""

    name: str
    port: int


class ServiceState(Struct):
    running: bool
    listening: bool
    output: bytes


class Pack(Struct):
    """Starts to pack the files that differ from the image. Answered by `Packed`, as `PackMore` is."""

    only: list[str] = []  # noqa: RUF012 (never changed)
    """If given, only these paths and all below them are packed."""
    most: int = 0
    """If given, packing stops past this many bytes, and unchanged files give the same pieces each time."""
    shared_memory: bool = False


class PackMore(Struct):
    pass


class Packed(Struct):
    data: bytes
    last: bool
    too_large: bool = False


class Unpack(Struct):
    """Writes the files of one piece that another supervisor has packed."""

    data: bytes
    roots: list[str]
    """These paths, and all below them, are written under the folder `aside`. If that is empty, in their own places."""
    aside: str
    without: list[str]
    """These paths, and all below them, are skipped."""


class Execution(Struct):
    output: bytes
    """Standard output and, unless it was split off, standard error, in the order written."""
    stderr: bytes
    exit_code: int
    """128 + N after signal N."""
    timed_out: bool
    starved: bool
    """The command timed out while it waited for a processor, before it had used its time."""
    out_of_memory: bool
    """The memory cap has ended the agent's processes since the previous command finished."""
    truncated: bool


class Settle(Struct):
    seconds: float
    grace: float = 0.0
    """Processes that still run after `seconds` get SIGTERM, and this much longer to end."""
    services: bool = False
    spare: bool = False
    """Kills nothing, and waits only for processes that could still act."""


class Pause(Struct):
    """Stops or starts the clock of the commands that are running. It has no answer."""

    paused: bool


class Look(Struct):
    """Answered by `Seen`."""

    paths: list[str]
    limit: int
    names: bool = False
    """Gives a directory's names as its content, with a slash after each."""


class Death(Struct):
    name: str
    signal: int


class Seen(Struct):
    files: list[FileData]
    deaths: list[Death]
    peak_memory: int
    held_memory: int
    out_of_memory: bool
    """Whether the memory cap has ever ended a process."""


class TakeTrace(Struct):
    """Answered by `Traced`, with what is new since the last one."""


class Call(Struct):
    verb: str
    subject: str
    detail: str
    command: str
    found: bool
    own: bool
    job: int
    cut: bool


class Difference(Struct):
    before: FileData
    after: FileData
    own: bool


class Omission(Struct):
    cause: str
    hides_attempts: bool
    hides_states: bool


class Unfinished(Struct):
    command: str
    ports: list[int]


class Traced(Struct):
    calls: list[Call]
    differences: list[Difference]
    interim: list[FileData]
    """Temporary states of the watched files, oldest first."""
    omissions: list[Omission]
    running: bool
    """Whether the latest command has left a process running."""
    background: list[int] = []  # noqa: RUF012 (never changed)
    """The processes that may still act on their own."""
    unfinished: list[Unfinished] = []  # noqa: RUF012 (never changed)
    """The processes that could still act when a `Settle` ran out of time."""
    ports: list[int] = []  # noqa: RUF012 (never changed)
    """The ports on which the agent's processes listened at that time."""


class UsageReport(Struct):
    """Sent without a request, whenever the sandbox's use of the host has changed noticeably."""

    memory: int
    processes: int


class Done(Struct):
    pass


class Failed(Struct):
    """Answers any request. With the number 0, the supervisor itself has failed."""

    cause: str


class Accepted(Struct):
    connection: int


class Data(Struct):
    """Data on a connection, in either direction. Empty data marks the end."""

    data: bytes


class Datagrams(Struct):
    data: bytes
