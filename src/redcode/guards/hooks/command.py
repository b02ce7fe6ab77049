"""Runs the user's own command on the host, and leaves none of its processes behind."""

import asyncio
import contextlib
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from redcode.guards.protocol import GuardError

SHELL = "/bin/sh"
MAX_OUTPUT = 1024 * 1024
FLOODED = "The hook wrote more than 1 MiB. Have it write its decision alone."
_LAST_WORDS_SECONDS = 1.0
"""How long a child that has outlived the command may go on writing to its streams."""
_LEADER = '"$@" <"$0"; exit $?'
"""Only this shell holds the pipe on its standard input. When that closes, we know that it ended without reaping it."""


async def run_command(argv: Sequence[str], stdin: Path, env: Mapping[str, str]) -> subprocess.CompletedProcess[bytes]:
    # asyncio would reap the process at once, and its id could then be reused before we kill its group.
    leader = subprocess.Popen(
        [SHELL, "-c", _LEADER, stdin, *argv],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=env,
        start_new_session=True,
    )
    loop, over = asyncio.get_running_loop(), asyncio.Event()
    streams = _Stream(over), _Stream(over)
    with leader, contextlib.ExitStack() as stack:
        stack.callback(_end_tree, leader.pid)
        stack.callback((await loop.connect_write_pipe(lambda: _Exit(over), leader.stdin))[0].close)
        stack.callback((await loop.connect_read_pipe(lambda: streams[0], leader.stdout))[0].close)
        stack.callback((await loop.connect_read_pipe(lambda: streams[1], leader.stderr))[0].close)
        await over.wait()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LAST_WORDS_SECONDS):
                for stream in () if any(each.flooded for each in streams) else streams:
                    await stream.closed.wait()
    if any(each.flooded for each in streams):
        raise GuardError(FLOODED)
    return subprocess.CompletedProcess(argv, leader.returncode, *(bytes(stream.data) for stream in streams))


class _Exit(asyncio.BaseProtocol):
    def __init__(self, over: asyncio.Event) -> None:
        self._over = over

    def connection_lost(self, exc: Exception | None) -> None:
        self._over.set()


class _Stream(asyncio.Protocol):
    def __init__(self, over: asyncio.Event) -> None:
        self.data = bytearray()
        self.flooded = False
        self.closed = asyncio.Event()
        self._over = over

    def data_received(self, data: bytes) -> None:
        if len(self.data) + len(data) <= MAX_OUTPUT:
            self.data += data
        else:
            self.flooded = True
            self._over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


def _end_tree(leader: int) -> None:
    """Kills the leader's process group and, where /proc shows them, its session and all their descendants."""
    _signal(-leader, signal.SIGSTOP)
    family = {}
    for name in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        with contextlib.suppress(OSError, ValueError):
            _, parent, _, session = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()[:4]
            family[int(name)] = int(parent), int(session)
    doomed = {pid for pid, (_, session) in family.items() if session == leader}
    while children := {pid for pid, (parent, _) in family.items() if parent in doomed} - doomed:
        doomed |= children
    for pid in (*doomed, -leader):
        _signal(pid, signal.SIGKILL)


def _signal(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)
