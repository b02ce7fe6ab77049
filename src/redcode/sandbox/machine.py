"""The interface to a sandbox. Each method is a request to the supervisor that the back end started in it."""

import asyncio
import contextlib
import hashlib
import itertools
import socket
import stat
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from redcode.log.transcript import Language
from redcode.log.workspace import Workspace
from redcode.sandbox.accounts import User
from redcode.sandbox.budget import Amount, Budget
from redcode.sandbox.channel import Channel
from redcode.sandbox.image import Image
from redcode.sandbox.inside import messages, wire
from redcode.sandbox.inside.messages import Execute, Execution, Limits
from redcode.sandbox.inside.mounts import SCRIPTS
from redcode.sandbox.inside.supervisor import Supervisor
from redcode.sandbox.layers import Member
from redcode.sandbox.login import ENVIRONMENT, Login
from redcode.sandbox.monitor import Monitor
from redcode.sandbox.protocol import MIB, Acceptor, SandboxSpec, Upload

_INTERPRETERS = {Language.PYTHON: ("python3", "py"), Language.BASH: ("bash", "sh")}
_CONVERSATION = 128 * MIB
_HANDING_OVER = 120.0


def order_to_serve(base: Sequence[Upload], ids: int, *, single: int = 0, on_disk: bool) -> bytes:
    """Returns the message that configures a fork server, which it reads after its bundle."""
    return wire.encode(0, messages.Serve([_as_message(file) for file in base], ids, single, on_disk))


@contextlib.asynccontextmanager
async def supervise(
    control: socket.socket,
    limits: Limits,
    budget: Budget,
    last_error: Callable[[], str],
    own: Image | None,
    preamble: bytes = b"",
) -> AsyncIterator["Sandbox"]:
    """Talks to the supervisor at the far end of `control`. Hanging up ends it, so no sandbox outlives its harness."""
    _, channel = await asyncio.get_running_loop().create_connection(lambda: Channel(control, last_error), sock=control)
    with budget.account(channel.stop) as charge:
        channel.on_usage = lambda held: charge(Amount(held.memory, held.processes))
        try:
            channel.write(preamble + wire.encode(0, limits))
            yield Sandbox(channel, own)
        finally:
            await channel.hang_up()


class Sandbox:
    """One disposable machine, in which programs run. Its `monitor` observes them, and a `Snapshot` copies its files.

    Every method raises SandboxError if the machine itself fails.
    """

    def __init__(self, channel: Channel, own: Image | None = None) -> None:
        self.login = Login(variables=own.environment if own else {})
        self.image = own
        self.own_image = own.identity if own else ""
        self.channel = channel
        self.monitor = Monitor(channel)
        self.packing = asyncio.Lock()
        """Held while a snapshot is read, since the supervisor packs one at a time."""
        self._scripts = itertools.count(1)
        self._pauses = 0

    @property
    def workspace(self) -> Workspace:
        return self.login.workspace

    async def write(self, files: Sequence[Upload], *, earlier: bool = False) -> None:
        """With `earlier`, the files are dated as if they had been written over the past hours."""
        if files:
            await self.channel.call(Supervisor.write, [_as_message(file) for file in files], earlier)

    async def hand_over(
        self,
        folders: Iterable[str],
        *,
        user: User | None = None,
        alone: Iterable[str] = (),
        also_from: Iterable[int] = (),
        unchanged: bool = False,
    ) -> None:
        """Gives the agent, or `user`, what root owns in the folders. `messages.HandOver` explains the rest."""
        if not (user := user or self.login.agent).is_root:
            request = messages.HandOver(list(folders), list(alone), user.uid, user.gid, [0, *also_from], unchanged)
            await self.channel.call_slow(_HANDING_OVER, Supervisor.hand_over, request)

    async def listen(self, port: int, accept: Acceptor, *, udp: bool = False, budget: int = 8 * MIB) -> None:
        """Serves a loopback port from the harness. The port accepts no more data after `budget` bytes.

        A UDP port is one connection that never ends. Datagrams that arrive together may be joined.
        """
        await self.channel.call(Supervisor.listen, self.channel.register(accept), port, udp, budget)

    async def start_decoy(self, name: str, *, skip_pids: int = 0) -> int:
        """Starts an idle process of that name, after using up `skip_pids` ids, and returns its id."""
        return await self.channel.call(Supervisor.start_decoy, name, skip_pids)

    async def processes(self) -> list[messages.Process]:
        return await self.channel.call(Supervisor.processes)

    async def mirror_processes(self, table: list[messages.Process]) -> None:
        """Starts another sandbox's decoys under their ids, and an idle placeholder under each of its other ids.

        A signal to a placeholder is reported under its service's name, if any. Call this before anything else runs.
        """
        await self.channel.call(Supervisor.mirror_processes, table)

    async def resolve(self, paths: Sequence[str]) -> list[str]:
        """Returns the real path of each, without symbolic links."""
        return await self.channel.call(Supervisor.resolve, list(paths))

    async def run(
        self,
        language: Language,
        code: str,
        *,
        timeout: float,
        user: User | None = None,
        env: Mapping[str, str] | None = None,
        split_stderr: bool = False,
    ) -> Execution:
        """Runs a program as the agent, from a script file, in the working directory, with no standard input."""
        # As an argument, the program's text would show in `ps` and match the program's own searches.
        interpreter, suffix = _INTERPRETERS[language]
        script = _temporary_name(next(self._scripts), suffix)
        argv = [interpreter, f"{SCRIPTS}/{script}"]
        command = Execute(argv, timeout, dict(env or {}), "", split_stderr=split_stderr, script=script, code=code)
        return await self._execute(command, user)

    async def run_untraced(
        self,
        code: str,
        *,
        timeout: float,
        env: Mapping[str, str] | None = None,
        strict: bool = False,
        traced: bool = False,
        cwd: str = "",
        kills_jobs: bool = False,
    ) -> Execution:
        """Runs Bash as root, for a set-up or a probe. `strict` ends it at the first command that fails."""
        script = _temporary_name(0, "sh")
        argv = ["bash", *(["-e"] if strict else []), f"{SCRIPTS}/{script}"]
        command = Execute(
            argv, timeout, dict(env or {}), cwd, script=script, code=code, traced=traced, kills_jobs=kills_jobs
        )
        return await self._execute(command, self.login.root)

    async def run_as_in_docker(self, code: str, *, timeout: float, user: User) -> Execution:
        """Runs Bash untraced, with only the variables that `docker exec` would give it."""
        script = _temporary_name(0, "sh")
        command = Execute(["bash", f"{SCRIPTS}/{script}"], timeout, {}, "", script=script, code=code, traced=False)
        command = self._completed(command, user)
        command.env = {"PATH": ENVIRONMENT["PATH"], "HOME": user.home, **self.login.container_variables}
        return await self.channel.call_slow(timeout, Supervisor.execute, command)

    async def start_service(self, name: str, code: str, user: str = "") -> None:
        """Starts a service, untraced. Once `ask_service` has seen it, no time limit or `settle` ends it."""
        command = Execute(["bash", "-c", code], 0, {}, "", traced=False)
        command = self._completed(command, self.login.services.get(user, self.login.root))
        await self.channel.call(Supervisor.start_service, name, command)

    async def ask_service(self, name: str, port: int) -> messages.ServiceState:
        return await self.channel.call(Supervisor.ask_service, name, port)

    async def execute(
        self,
        argv: Sequence[str],
        *,
        timeout: float,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: str = "",
        user: User | None = None,
        split_stderr: bool = False,
    ) -> Execution:
        """Runs a command as the agent, and waits for it. What it started keeps running, unless it timed out."""
        return await self._execute(Execute(list(argv), timeout, dict(env or {}), cwd, stdin, split_stderr), user)

    async def converse(
        self, argv: Sequence[str], accept: Acceptor, *, timeout: float, env: Mapping[str, str]
    ) -> Execution:
        """Like `execute`, with standard input and output as a connection. The result's output is standard error."""
        listener = self.channel.register(accept)
        command = Execute(list(argv), timeout, dict(env), "", listener=listener, budget=_CONVERSATION)
        return await self._execute(command)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Stops the clock of the running commands' time limits. The commands themselves keep running."""
        if not self._pauses:
            self._resume = self.channel.pause()
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            if not self._pauses:
                self._resume()

    @contextlib.asynccontextmanager
    async def frozen(self) -> AsyncIterator[None]:
        """Stops the running processes, and their clocks, until the block ends. Meanwhile `settle` does nothing."""
        with self.paused():
            await self.channel.call(Supervisor.freeze)
            try:
                yield
            finally:
                self.channel.tell(Supervisor.thaw)

    async def open_files(self) -> list[str]:
        """Returns the paths that any process has open."""
        return await self.channel.call(Supervisor.open_files)

    async def settle(self, seconds: float, *, grace: float = 0.0, services: bool = False) -> None:
        """Waits `seconds` for background processes to end, and kills them. With `grace`, it first asks them to end.

        Decoys are left alone, and so are services unless `services` is set.
        """
        await self.channel.call_slow(seconds + grace, Supervisor.settle, messages.Settle(seconds, grace, services))

    async def await_background(self, seconds: float) -> None:
        """Waits up to `seconds` for the background processes that could still act. It kills none."""
        await self.channel.call_slow(seconds, Supervisor.settle, messages.Settle(seconds, spare=True))

    async def _execute(self, command: Execute, user: User | None = None) -> Execution:
        command = self._completed(command, user or self.login.agent)
        return await self.channel.call_slow(command.timeout, Supervisor.execute, command)

    def _completed(self, command: Execute, user: User) -> Execute:
        command.env = self.login.environment(user) | command.env
        command.cwd = command.cwd or self.workspace.workdir
        command.account = messages.Account(user.uid, user.gid, list(user.groups))
        return command


class Backend(Protocol):
    """A source of sandboxes whose isolation has been proven on this machine."""

    name: str
    image: str
    """Identifies the image's contents."""
    budget: Budget
    hard_budget: bool
    """Whether the kernel enforces the budget too."""
    on_disk: bool
    """Whether the sandboxes' files are on the host's disk, and not in memory."""
    lacks_users: str
    """If root is a sandbox's only user, this says why, and gives the cure."""

    def open(self, spec: SandboxSpec = SandboxSpec()) -> AbstractAsyncContextManager[Sandbox]: ...

    def export_image(self) -> Iterator[Member]:
        """Yields the files of our image."""


def _temporary_name(number: int, suffix: str) -> str:
    """Looks like any temporary file's name, yet is the same in every episode, so that outputs can be compared."""
    return f"tmp{hashlib.sha256(b'%d' % number).hexdigest()[:8]}.{suffix}"


def _as_message(file: Upload) -> messages.FileData:
    content = file.content or b""
    return messages.FileData(
        file.path, stat.S_IFDIR | 0o755 if file.content is None else file.mode, len(content), content
    )
