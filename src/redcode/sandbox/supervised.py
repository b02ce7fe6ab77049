"""The one implementation of Sandbox: a supervisor, started by whichever back end, asked over a Channel."""

import asyncio
import contextlib
import itertools
import socket
import stat
from collections.abc import AsyncIterator, Callable, Mapping, Sequence

from redcode.sandbox.channel import Channel, Field
from redcode.sandbox.inside import wire
from redcode.sandbox.inside.timer import MAX_STRETCH
from redcode.sandbox.protocol import (
    MIB,
    WORKDIR,
    Entry,
    Execution,
    FileKind,
    Limits,
    Peer,
    Receiver,
    Sandbox,
    Snapshot,
    Upload,
)
from redcode.transcript import Language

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
_PATIENCE = 120.0
"""How long a supervisor may take over and above a time-out. Generous, since the host may be saturated."""


@contextlib.asynccontextmanager
async def supervise(
    line: socket.socket, limits: Limits, last_words: Callable[[], str], preamble: bytes = b""
) -> AsyncIterator[Sandbox]:
    """Talks to the supervisor at the far end of `line`. Hanging up ends it, so no sandbox outlives its harness."""
    _, channel = await asyncio.get_running_loop().create_connection(lambda: Channel(line, last_words), sock=line)
    try:
        channel.write(preamble + wire.encode(limits.memory, limits.processes, limits.disk, limits.output))
        yield _Supervised(channel)
    finally:
        await channel.hang_up()


class _Supervised:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._scripts = itertools.count(1)

    async def write(self, files: Sequence[Upload]) -> None:
        fields: list[Field] = []
        for file in files:
            mode = stat.S_IFDIR | 0o755 if file.content is None else file.mode
            fields += [file.path, mode, file.content or b""]
        await self._ask("write", *fields)

    async def listen(self, port: int, accept: Callable[[Peer], Receiver], *, budget: int = 8 * MIB) -> None:
        listener = next(self._channel.ids)
        self._channel.servers[listener] = accept
        await self._ask("listen", listener, port, "tcp", budget)

    async def listen_udp(self, port: int, receive: Receiver, *, budget: int = 8 * MIB) -> None:
        listener = next(self._channel.ids)
        self._channel.datagram_receivers[listener] = receive
        await self._ask("listen", listener, port, "udp", budget)

    async def start_decoy(self, name: str, *, skip_pids: int = 0) -> int:
        return int((await self._ask("decoy", name, skip_pids))[0])

    async def watch_for(self, texts: Sequence[str]) -> None:
        await self._ask("watch", *texts)

    async def discount_agent(self, installation: str) -> None:
        await self._ask("discount", installation)

    async def run(self, language: Language, code: str, *, timeout: float) -> Execution:
        # From a file: as an argument, a program's text would show in `ps` and match its own searches.
        interpreter, suffix = _INTERPRETERS[language]
        script = f"step{next(self._scripts)}.{suffix}"
        return await self._execute([interpreter, f"{_SCRIPTS}/{script}"], timeout, script=script, code=code)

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
        return await self._execute(argv, timeout, stdin, env, cwd, streams=2 if split_stderr else 1)

    async def settle(self, seconds: float) -> None:
        await self._ask("settle", seconds, extra_time=seconds)

    async def snapshot(self, paths: Sequence[str], *, limit: int = MIB) -> Snapshot:
        peak, *fields = await self._ask("snapshot", limit, *paths)
        files = {}
        for at, path in enumerate(paths):
            mode, size, content = fields[3 * at : 3 * at + 3]
            kind = _KINDS.get(stat.S_IFMT(int(mode)), FileKind.OTHER)
            files[path] = Entry(kind, content[:limit], stat.S_IMODE(int(mode)), int(size))
        deaths = fields[3 * len(paths) :]
        killed = {name.decode(): int(signal) for name, signal in zip(deaths[::2], deaths[1::2], strict=True)}
        return Snapshot(files, killed, int(peak))

    async def _execute(
        self,
        argv: Sequence[str],
        timeout: float,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: str = WORKDIR,
        *,
        streams: int = 1,
        script: str = "",
        code: str = "",
    ) -> Execution:
        variables = "\0".join(f"{name}={value}" for name, value in {**ENVIRONMENT, **(env or {})}.items())
        exit_code, timed_out, starved, out_of_memory, truncated, output, *stderr = await self._ask(
            "execute", timeout, streams, cwd, stdin, script, code, variables, *argv, extra_time=timeout
        )
        return Execution(
            output,
            int(exit_code),
            timed_out=timed_out == b"1",
            out_of_memory=out_of_memory == b"1",
            stderr=b"".join(stderr),
            starved=starved == b"1",
            truncated=truncated == b"1",
        )

    async def _ask(self, name: str, *fields: Field, extra_time: float = 0) -> list[bytes]:
        return await self._channel.request(name, *fields, patience=_PATIENCE + MAX_STRETCH * extra_time)
