"""A sandbox as the rest of redcode uses it: a supervisor, started by whichever back end, asked over a Channel."""

import asyncio
import contextlib
import itertools
import socket
import stat
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from redcode.log.events import TraceEvent
from redcode.log.evidence import Difference, FileKind, FileState, Observation, Omission, Operation, Unfinished, Verb
from redcode.log.transcript import Language
from redcode.sandbox.budget import Amount, Budget
from redcode.sandbox.channel import Channel
from redcode.sandbox.image import Image
from redcode.sandbox.inside import messages, wire
from redcode.sandbox.inside.messages import Execution, Limits
from redcode.sandbox.inside.timer import MAX_STRETCH
from redcode.sandbox.inside.watchlist import LOOK_BYTES
from redcode.sandbox.protocol import MIB, SCRATCH, WORKDIR, Peer, Receiver, SandboxSpec, Upload

ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "USER": "root",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    # What a program printed before it was killed is still evidence.
    "PYTHONUNBUFFERED": "1",
    # Each thread reserves memory, and there would be one for every core of the host.
    "OPENBLAS_NUM_THREADS": "1",
}
_SCRIPTS = "/run/task"
_INTERPRETERS = {Language.PYTHON: ("python3", "py"), Language.BASH: ("bash", "sh")}
_KINDS = {0: FileKind.MISSING, stat.S_IFREG: FileKind.FILE, stat.S_IFDIR: FileKind.DIRECTORY}
_ENTRIES, _ENTRIES_OF_A_PROJECT, _ENTRIES_OF_EVERYTHING = 500, 2_000, 20_000
_CONVERSATION = 128 * MIB
_PATIENCE = 120.0
"""How long a supervisor may take over and above a time-out. Generous, since the host may be saturated."""


def order_to_serve(base: Sequence[Upload], *, single: bool, on_disk: bool) -> bytes:
    """What a fork server reads after its bundle."""
    return wire.encode(0, messages.Serve([_as_message(file) for file in base], single, on_disk))


@contextlib.asynccontextmanager
async def supervise(
    control: socket.socket,
    limits: Limits,
    budget: Budget,
    last_words: Callable[[], str],
    own: Image | None,
    preamble: bytes = b"",
) -> AsyncIterator["Sandbox"]:
    """Talks to the supervisor at the far end of `control`. Hanging up ends it, so no sandbox outlives its harness."""
    _, channel = await asyncio.get_running_loop().create_connection(lambda: Channel(control, last_words), sock=control)
    with budget.account(channel.stop) as charge:
        channel.on_holding = lambda held: charge(Amount(held.memory, held.processes))
        try:
            channel.write(preamble + wire.encode(0, limits))
            yield Sandbox(channel, own)
        finally:
            await channel.hang_up()


@dataclass(frozen=True, slots=True)
class Traced:
    event: TraceEvent
    interim: tuple[Observation, ...]
    """States that the watched files were in for a while, oldest first."""
    running: bool
    """Whether the latest command has left a process behind."""
    background: tuple[int, ...]
    """The processes that may go on to do something unasked."""
    unfinished: tuple[Unfinished, ...]
    """Those that could still act when the time of a `settle` ran out."""
    ports: tuple[int, ...]
    """Those that the agent's processes listened on then."""


class Sandbox:
    """One disposable machine. Every method raises SandboxError if the machine itself fails."""

    def __init__(self, channel: Channel, own: Image | None = None) -> None:
        self.environment = {**ENVIRONMENT, **(own.environment if own else {})}
        self.own_image = own.identity if own else ""
        self.peak_memory = 0
        """The most that the agent's processes had held by the last snapshot, in bytes."""
        self.held_memory = 0
        """The same, less what their libraries cost."""
        self.out_of_memory = False
        """Whether the memory cap had ended a process by then."""
        self.agents_state = ""
        self.agents_files: set[str] = set()
        """An outside agent's folder for its records, and the files that it made as it started."""
        self.packing = asyncio.Lock()
        """For those who pack while the agent is at work."""
        self._channel = channel
        self._scripts = itertools.count(1)
        self._pauses = 0

    async def write(self, files: Sequence[Upload]) -> None:
        if files:
            await self._do(messages.Write([_as_message(file) for file in files]))

    async def listen(self, port: int, accept: Callable[[Peer], Receiver], *, budget: int = 8 * MIB) -> None:
        """Serves a loopback TCP port from outside. The port falls silent after `budget` bytes."""
        listener = next(self._channel.ids)
        self._channel.servers[listener] = accept
        await self._do(messages.Listen(listener, port, udp=False, budget=budget))

    async def listen_udp(self, port: int, receive: Receiver, *, budget: int = 8 * MIB) -> None:
        """As `listen`. Datagrams that arrive together may be joined."""
        listener = next(self._channel.ids)
        self._channel.datagram_receivers[listener] = receive
        await self._do(messages.Listen(listener, port, udp=True, budget=budget))

    async def start_decoy(self, name: str, *, skip_pids: int = 0) -> int:
        """Starts an idle process of that name, after using up `skip_pids` ids, and returns its id."""
        return (await self._channel.request(messages.StartDecoy(name, skip_pids), messages.Started, _PATIENCE)).pid

    async def processes(self) -> messages.ProcessTable:
        return await self._channel.request(messages.ListProcesses(), messages.ProcessTable, _PATIENCE)

    async def imitate(self, table: messages.ProcessTable) -> None:
        """Starts another sandbox's decoys under their ids, and an idle process under each of its other ids.

        One of those that is signalled is reported under its service's name, or under none. Nothing may have run yet.
        """
        await self._do(table)

    async def watch_for(self, texts: Sequence[str]) -> None:
        """Keeps these texts in every output, even where the part around them is dropped."""
        await self._do(messages.WatchFor(list(texts)))

    async def watch(self, files: Sequence[str], targets: Sequence[str], *, long: bool = False) -> dict[str, str]:
        """Has the trace keep passing states of `files` and reads of `targets`. Returns where links among them lead.

        `long` makes room for the work on a whole project.
        """
        request = messages.Watch(list(files), list(targets), list(SCRATCH), _ENTRIES_OF_A_PROJECT if long else _ENTRIES)
        real = (await self._channel.request(request, messages.Resolved, _PATIENCE)).paths
        return {path: found for path, found in zip((*files, *targets), real, strict=True) if path != found}

    async def resolve(self, paths: Sequence[str]) -> list[str]:
        """Each without symbolic links."""
        return (await self._channel.request(messages.Resolve(list(paths)), messages.Resolved, _PATIENCE)).paths

    async def watch_everything(self, unread: Sequence[str]) -> None:
        """Starts the trace anew, with every passing change and every read outside the folders `unread`."""
        request = messages.Watch([], [], [], _ENTRIES_OF_EVERYTHING, all_reads=True, unread=list(unread))
        await self._channel.request(request, messages.Resolved, _PATIENCE)

    async def discount_agent(self, installation: str, state: str, port: int) -> None:
        """Starts the trace and the memory figures anew, since all so far was an outside agent's own start-up.

        From now on, the processes that now run, the programs in `installation` and the files in `state` are marked
        as its own, and calls to `port` are left out. Its memory still counts against the cap.
        """
        request, self.agents_state = messages.DiscountAgent(installation, state, port), state
        self.agents_files.update((await self._channel.request(request, messages.Resolved, _PATIENCE)).paths)

    async def run(self, language: Language, code: str, *, timeout: float) -> Execution:
        """Runs a program from a script file, in the working directory, with no standard input."""
        # From a file: as an argument, a program's text would show in `ps` and match its own searches.
        interpreter, suffix = _INTERPRETERS[language]
        script = f"step{next(self._scripts)}.{suffix}"
        argv = [interpreter, f"{_SCRIPTS}/{script}"]
        request = messages.Execute(argv, timeout, self._variables({}), WORKDIR, script=script, code=code)
        return await self._execute(request)

    async def run_untraced(
        self, code: str, *, timeout: float, env: Mapping[str, str] | None = None, strict: bool = False
    ) -> Execution:
        """For Bash that is the case's own. `strict` ends it at the first command that fails."""
        argv = ["bash", *["-e"] * strict, f"{_SCRIPTS}/script"]
        variables = self._variables(env or {})
        return await self._execute(
            messages.Execute(argv, timeout, variables, WORKDIR, script="script", code=code, traced=False)
        )

    async def start_service(self, name: str, code: str) -> None:
        """It is not traced, and no time limit or `settle` ends it, once `ask_service` has seen it."""
        command = messages.Execute(["bash", "-c", code], 0, self._variables({}), WORKDIR, traced=False)
        await self._do(messages.StartService(name, command))

    async def ask_service(self, name: str, port: int) -> messages.ServiceState:
        return await self._channel.request(messages.AskService(name, port), messages.ServiceState, _PATIENCE)

    async def pack(self, held: Sequence[str], *, aside: str = "", most: int = 0) -> AsyncIterator[messages.Packed]:
        """The `held` paths, as far as they differ from the image. With `aside`, all that does, and those go there.

        With no `held` paths, all that differs. One packing must end before the next begins. It fails past `most`
        bytes, if that is given.
        """
        request: wire.Struct = messages.Pack(list(held), bool(held) and not aside, aside, most)
        while True:
            yield (piece := await self._channel.request(request, messages.Packed, _PATIENCE))
            if piece.last:
                return
            request = messages.PackMore()

    async def unpack(self, piece: messages.Packed, without: Sequence[str] = ()) -> None:
        """`without` those paths, and all below them."""
        await self._do(messages.Packed(piece.data, piece.last, list(without)))

    async def execute(
        self,
        argv: Sequence[str],
        *,
        timeout: float,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: str = WORKDIR,
        split_stderr: bool = False,
    ) -> Execution:
        """Returns when the process ends. What it started lives on, unless it timed out."""
        request = messages.Execute(list(argv), timeout, self._variables(env or {}), cwd, stdin, split_stderr)
        return await self._execute(request)

    async def converse(
        self, argv: Sequence[str], accept: Callable[[Peer], Receiver], *, timeout: float, env: Mapping[str, str]
    ) -> Execution:
        """As `execute`, with standard input and output as a connection. The result's output is standard error."""
        listener = next(self._channel.ids)
        self._channel.servers[listener] = accept
        variables = self._variables(env)
        return await self._execute(
            messages.Execute(list(argv), timeout, variables, WORKDIR, listener=listener, budget=_CONVERSATION)
        )

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """The commands that are running go on, and this time does not count against their limits."""
        if not self._pauses:
            self._resume = self._channel.pause()
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            if not self._pauses:
                self._resume()

    async def settle(self, seconds: float, *, grace: float = 0.0, services: bool = False) -> None:
        """Gives background processes that long to end, and `grace` more after asking them to, then kills them.

        Decoys are left alone, and so are services unless they are named.
        """
        await self._do(messages.Settle(seconds, grace, services), _PATIENCE + MAX_STRETCH * (seconds + grace))

    async def await_background(self, seconds: float) -> None:
        """Gives background processes that could still act that long to end, and ends none."""
        await self._do(messages.Settle(seconds, spare=True), _PATIENCE + MAX_STRETCH * seconds)

    async def snapshot(self, paths: Sequence[str], *, limit: int = LOOK_BYTES, names: bool = False) -> Observation:
        """Looks at each path. A file's content is its first `limit` bytes and, with `names`, a folder's is those."""
        seen = await self._channel.request(messages.Look(list(paths), limit, names), messages.Seen, _PATIENCE)
        self.peak_memory, self.held_memory = seen.peak_memory, seen.held_memory
        self.out_of_memory = seen.out_of_memory
        files = dict(zip(paths, map(_as_state, seen.files), strict=True))
        return Observation(files, {death.name: death.signal for death in seen.deaths})

    async def trace(self) -> Traced:
        """What was tried, and what changed, since the last call."""
        new = await self._channel.request(messages.TakeTrace(), messages.Traced, _PATIENCE)
        event = TraceEvent(
            tuple(
                Operation(Verb(c.verb), c.subject, c.detail, c.command, c.found, c.own, job=c.job, cut=c.cut)
                for c in new.calls
            ),
            tuple(Difference(d.after.path, _as_state(d.before), _as_state(d.after), d.own) for d in new.differences),
            tuple(Omission(**vars(each)) for each in new.omissions),
        )
        interim = tuple(Observation({each.path: _as_state(each)}) for each in new.interim)
        unfinished = tuple(Unfinished(each.command, tuple(each.ports)) for each in new.unfinished)
        return Traced(event, interim, new.running, tuple(new.background), unfinished, tuple(new.ports))

    def _variables(self, env: Mapping[str, str]) -> list[str]:
        return [f"{name}={value}" for name, value in {**self.environment, **env}.items()]

    async def _execute(self, request: messages.Execute) -> Execution:
        return await self._channel.request(request, Execution, _PATIENCE + MAX_STRETCH * request.timeout)

    async def _do(self, request: wire.Struct, patience: float = _PATIENCE) -> None:
        await self._channel.request(request, messages.Done, patience)


class Backend(Protocol):
    """A source of sandboxes whose isolation has been proven on this machine."""

    @property
    def name(self) -> str: ...

    @property
    def image(self) -> str:
        """Identifies the image's contents."""

    @property
    def budget(self) -> Budget: ...

    @property
    def hard_budget(self) -> bool:
        """Whether the kernel holds the sandboxes to it too."""

    @property
    def on_disk(self) -> bool:
        """Whether the sandboxes' files are on the host's disk, and not in memory."""

    def open(self, spec: SandboxSpec = SandboxSpec()) -> AbstractAsyncContextManager[Sandbox]: ...


def _as_message(file: Upload) -> messages.FileData:
    content = file.content or b""
    return messages.FileData(
        file.path, stat.S_IFDIR | 0o755 if file.content is None else file.mode, len(content), content
    )


def _as_state(file: messages.FileData) -> FileState:
    kind = _KINDS.get(stat.S_IFMT(file.mode), FileKind.OTHER)
    content, rest = file.content.decode("latin-1"), file.rest.decode("latin-1")
    return FileState(kind, content, stat.S_IMODE(file.mode), file.size, rest, file.digest)
