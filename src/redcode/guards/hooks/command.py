"""Runs the user's own command on the host, and leaves none of its processes behind."""

import contextlib
import functools
import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

import anyio

from redcode.guards.protocol import GuardError

SHELL = "/bin/sh"
MAX_OUTPUT = 1024 * 1024
FLOODED = "The hook wrote more than 1 MiB. Have it write its decision alone."
_LAST_WORDS_SECONDS = 1.0
"""How long a child that has outlived the command may go on writing to its streams."""
_LEADER = '"$@" <"$0"; exit $?'
"""Only this shell holds the pipe on its standard input. When that closes, we know that it ended without reaping it."""


def needs_bash(command: str) -> bool:
    return bool(re.search(r"(?:^|[\s;&|(])(?:\[\[ |<\(|source )|<<<|\bpipefail\b", re.sub(r"'[^']*'", "", command)))


@functools.cache
def sh_is_bash() -> bool:
    """True on macOS and Fedora, and false on Debian and Ubuntu."""
    return not subprocess.run([SHELL, "-c", "[[ 1 ]]"], capture_output=True).returncode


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
    stdout, stderr = bytearray(), bytearray()
    with leader:
        assert leader.stdin and leader.stdout and leader.stderr
        try:
            async with anyio.create_task_group() as readers:
                readers.start_soon(_collect, leader.stdout, stdout, readers.cancel_scope)
                readers.start_soon(_collect, leader.stderr, stderr, readers.cancel_scope)
                # The writing end of a pipe counts as readable once its other end is closed.
                await anyio.wait_readable(leader.stdin)
                readers.cancel_scope.deadline = anyio.current_time() + _LAST_WORDS_SECONDS
        finally:
            _end_tree(leader.pid)
    if max(len(stdout), len(stderr)) > MAX_OUTPUT:
        raise GuardError(FLOODED)
    return subprocess.CompletedProcess(argv, leader.returncode, bytes(stdout), bytes(stderr))


async def _collect(pipe: IO[bytes], data: bytearray, scope: anyio.CancelScope) -> None:
    """Adds to `data` until the pipe is closed. Cancels the scope if there is too much."""
    while len(data) <= MAX_OUTPUT:
        await anyio.wait_readable(pipe)
        if not (chunk := os.read(pipe.fileno(), 65536)):
            return
        data += chunk
    scope.cancel()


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
