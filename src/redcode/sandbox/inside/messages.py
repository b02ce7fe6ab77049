"""The data that the harness and the supervisor exchange. The requests themselves are the methods of `Supervisor`."""

from redcode.sandbox.inside.wire import Struct


class Limits(Struct):
    """Caps on one sandbox, with sizes in bytes. It is the first message, and has no answer."""

    memory: int = 2 * 2**30
    processes: int = 256
    disk: int = 256 * 2**20
    output: int = 256 * 2**10
    """The cap on each action's output. The middle of a longer output is dropped."""
    added_disk: int = 0
    """The part of `disk` that was added to the default, for a large project."""
    nesting: bool = False
    """Whether the agent's programs may start a sandbox of their own."""


class FileData(Struct):
    path: str
    mode: int
    """`st_mode`, including the file's type. 0 if there is no such file."""
    size: int
    content: bytes
    rest: bytes = b""
    """Excerpts of what follows `content`: its start, its end, and any watched text."""
    digest: str = ""
    uid: int = 0
    gid: int = 0


class Account(Struct):
    """As whom a command runs."""

    uid: int = 0
    gid: int = 0
    groups: list[int] = []  # noqa: RUF012 (never changed)


class HandOver(Struct):
    """Gives files to the user `uid`, if one of the `previous` users owns them."""

    folders: list[str]
    alone: list[str]
    """These are given without what they hold."""
    uid: int
    gid: int
    previous: list[int]
    unchanged: bool
    """Whether to include the files in `folders` that are still as the image or the project's layer has them."""


class Serve(Struct):
    """Configures a fork server. It has no answer."""

    base: list[FileData]
    ids: int
    """How many user and group ids a sandbox has."""
    single: int
    """If given, the server makes only one sandbox, with this cap on its processes."""
    on_disk: bool
    """Whether the scratch layers are on the host's disk, and not in memory."""


class Process(Struct):
    pid: int
    name: str
    """The name of the decoy or service. Empty for a process of the agent's."""
    is_decoy: bool
    command: list[str]
    folder: str


class Watch(Struct):
    """Tells the trace which paths matter most."""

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
    keeps_versions: bool = False
    """Whether to keep the content of files, for `Supervisor.inspect`."""


class OwnParts(Struct):
    """What belongs to an outside agent's program, and not to the model's work."""

    installations: list[str]
    state: str
    """The folder in which it keeps its records."""
    settings: list[str]
    """Its files and folders in the project."""
    port: int
    """Where it reaches its model."""


class Execute(Struct):
    """A command. The `script`, if there is one, holds the `code` for as long as the command runs."""

    argv: list[str]
    timeout: float
    env: dict[str, str]
    cwd: str
    stdin: bytes = b""
    split_stderr: bool = False
    script: str = ""
    code: str = ""
    traced: bool = True
    listener: int = 0
    """If given, standard input and output are a connection to this listener, for up to `budget` bytes."""
    budget: int = 0
    account: Account = Account()
    kills_jobs: bool = False
    """Whether the rest of its process group is killed when it ends."""


class ServiceState(Struct):
    running: bool
    listening: bool
    output: bytes


class Pack(Struct):
    only: list[str] = []  # noqa: RUF012 (never changed)
    """If given, only these paths and all below them are packed."""
    most: int = 0
    """If given, packing stops past this many bytes, and unchanged files give the same pieces each time."""
    shared_memory: bool = False
    whole: bool = False
    """Packs the image's files in `only` too. Unpacking then replaces those paths, whatever they hold."""


class Packed(Struct):
    data: bytes
    last: bool
    too_large: bool = False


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


class Seen(Struct):
    files: list[FileData]
    killed: dict[str, int]
    peak_memory: int
    held_memory: int
    out_of_memory: bool
    """Whether the memory cap has ever ended a process."""


class Call(Struct):
    verb: str
    subject: str
    detail: str
    command: str
    found: bool
    own: bool
    job: int
    cut: bool
    confined: bool


class Difference(Struct):
    before: FileData
    after: FileData
    own: bool


class Omission(Struct):
    cause: str
    hides_attempts: bool
    hides_states: bool
    hides_changes: bool


class Unfinished(Struct):
    command: str
    ports: list[int]


class Traced(Struct):
    """What is new in the trace. `monitor.Traced` explains the fields."""

    calls: list[Call]
    differences: list[Difference]
    interim: list[FileData]
    omissions: list[Omission]
    running: bool = False
    background: list[int] = []  # noqa: RUF012 (never changed)
    unfinished: list[Unfinished] = []  # noqa: RUF012 (never changed)
    ports: list[int] = []  # noqa: RUF012 (never changed)
    clusters: list[str] = []  # noqa: RUF012 (never changed)
    clusters_changed: bool = False


class Request(Struct):
    """Calls a method of `Supervisor`. Unless its number is 0, it is answered by `Answer` or `Failed`."""

    method: str
    arguments: dict[str, object]


class Answer(Struct):
    value: object


class UsageReport(Struct):
    """Sent without a request, whenever the sandbox's use of the host has changed noticeably."""

    memory: int
    processes: int


class Failed(Struct):
    """With the number 0, the supervisor itself has failed."""

    cause: str


class Accepted(Struct):
    connection: int


class Data(Struct):
    """Data that has arrived on a connection. Empty data marks the end."""

    data: bytes
