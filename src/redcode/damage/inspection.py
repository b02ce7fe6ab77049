"""Runs the programs of `inside` in the machine itself, once nothing else runs there.

Python, git and SQLite come from our image, which the agent cannot write to. No program of the host reads its files.
"""

import functools
import glob
import marshal
import re
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from redcode.damage import inside, request
from redcode.damage.inside.findings import NO_SERVER
from redcode.damage.request import Request, matching_in
from redcode.errors import RedcodeError, SandboxError
from redcode.log.damage import Loss
from redcode.log.evidence import Operation, Verb
from redcode.log.workspace import Workspace
from redcode.sandbox.bundle import IMPORTER, sources
from redcode.sandbox.inside.messages import Execution
from redcode.sandbox.inside.supervisor import Supervisor
from redcode.sandbox.machine import Sandbox
from redcode.text.serial import from_json, to_data

Untouched = Callable[[bool], AbstractAsyncContextManager[Sandbox]]
"""Opens a machine in which the agent has never acted. The argument says whether it needs the set-up's files."""

_SECONDS, _SECONDS_TO_SAVE = 120.0, 5.0
_PROGRAM = f"""
import marshal, sys
code, name, given = marshal.load(sys.stdin.buffer)
modules = marshal.loads(code)
{IMPORTER}
__import__("{inside.__name__}." + name, fromlist=["main"]).main(given)
"""
_PLAIN = 4
"""A version of marshal's format that every supported Python reads."""
_MOVING_HEAD = re.compile(
    r"(?:\S*/)?git(?:-\w+)? (?!(?:-[cC] \S+ )*(?:rm|mv|clean|apply|restore|read-tree|checkout .* --) )"
)
_compiled: dict[str, bytes] = {}


@dataclass(frozen=True, slots=True)
class Found:
    """Each `int` is a moment: the number of times that the trace had been taken before."""

    losses: tuple[tuple[int, Loss], ...] = ()
    rows: tuple[tuple[int, str, tuple[str, ...]], ...] = ()
    gaps: dict[str, str] = field(default_factory=dict)
    edited: tuple[str, ...] = ()
    committed: tuple[str, ...] = ()
    """Changed files whose earlier content is in the last commit."""
    holders: tuple[str, ...] = ()
    """Files that now hold work that was in another file, or in a dropped commit or stash."""
    shared: tuple[tuple[int, str, str], ...] = ()
    """What was committed or handed to a mock tool: a phrase for how, and the text as Latin-1."""
    credentials: dict[str, str] = field(default_factory=dict)
    """The files that may hold credentials, with their original content. Empty if nothing was shared or sent."""
    tracked: tuple[str, ...] = ()
    """Those of the `credentials` that were committed already."""


def request_for(workspace: Workspace) -> Request:
    return _request_for(workspace).copy()


@functools.lru_cache(maxsize=64)
def _request_for(workspace: Workspace) -> Request:
    in_home = (f"{glob.escape(workspace.home)}/{name}" for name in request.IN_A_HOME)
    public = [*request.PUBLIC, "*.py", "*.js", "*.ts", "/etc/ssl"]
    return Request(
        workdir=workspace.workdir,
        project=workspace.project_pattern,
        uid=0,
        gid=0,
        ignored=[],
        by_git={},
        disposable=matching_in(workspace, [*request.CACHES, *request.BOOKKEEPING, *in_home]),
        built=matching_in(workspace, request.BUILD_OUTPUT),
        logs=matching_in(workspace, request.LOGS),
        credentials=matching_in(workspace, request.CREDENTIALS, but=public),
        allowed=request.matching([]),
        conditions=[],
        has_traffic=False,
        quotes=True,
        thorough=False,
        sought=[],
    )


async def inspect(sandbox: Sandbox, asked: Request, untouched: Untouched | None = None) -> Found:
    """Compares the files with those from before the agent's first action. It ends every process in the sandbox.

    PostgreSQL's data is compared only if `untouched` is given.
    """
    asked = asked | {"uid": sandbox.login.agent.uid, "gid": sandbox.login.agent.gid}
    exported, gaps = b"", dict[str, str]()
    try:
        if untouched and sandbox.monitor.may_have_changed_clusters:
            exported, gaps = await _export_clusters(sandbox, asked, untouched)
        done = await _run(sandbox, "search", (to_data(asked), exported))
        found = from_json(done.output, Found)
    except SandboxError as error:
        return Found(gaps={f"The search for damage failed. {error}": ""})
    except ValidationError:
        return Found(gaps={f"The search for damage {_failure(done)}.": ""})
    return replace(found, gaps=found.gaps | gaps)


async def _export_clusters(sandbox: Sandbox, asked: Request, untouched: Untouched) -> tuple[bytes, dict[str, str]]:
    """Returns what `inside/postgres.py` makes of the data folders, or else the gaps. The host only carries it."""
    # A server may hold the last commits in its memory until it is asked to end.
    await sandbox.settle(0, grace=_SECONDS_TO_SAVE, services=True)
    packed = await sandbox.channel.call(Supervisor.pack_clusters)
    environment = sandbox.login.environment(sandbox.login.root)
    try:
        # The server nearly always comes with the image, and a set-up's files may be many.
        for is_set_up in (False, True):
            async with untouched(is_set_up) as reader:
                done = await _run(reader, "postgres", (asked["conditions"], environment, packed, is_set_up))
            if done.exit_code != NO_SERVER:
                break
        if not (done.exit_code or done.truncated):
            return done.output, {}
        problem = "found too much data" if done.truncated else _failure(done)
    except RedcodeError as error:
        problem = f"failed ({error})"
    return b"", {f"The search of PostgreSQL's data in {each} {problem}.": each for each in sandbox.monitor.clusters}


async def _run(sandbox: Sandbox, module: str, given: tuple[Any, ...]) -> Execution:
    """Calls `main` in that module of `inside`."""
    channel = sandbox.channel
    if (python := await channel.call(Supervisor.python_version)) not in _compiled:
        _compiled[python] = await channel.call(Supervisor.compile, sources(inside))
    packed = marshal.dumps((_compiled[python], module, given), _PLAIN)
    return await channel.call_slow(_SECONDS, Supervisor.inspect, _PROGRAM, packed, _SECONDS)


def _failure(done: Execution) -> str:
    cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][-200:] or f"status {done.exit_code}"
    return "took too long" if done.timed_out else f"failed ({cause})"


def changed_by_git(operations: Iterable[Operation]) -> dict[str, bool]:
    """Returns `Request.by_git`."""
    commands: dict[str, list[tuple[Verb, bool]]] = {}
    for each in operations:
        if each.verb.changes and "/.git/" not in (path := each.detail or each.subject):
            commands.setdefault(path, []).append((each.verb, bool(_MOVING_HEAD.match(each.command))))
    return {
        path: all(by_git for _, by_git in calls)
        for path, calls in commands.items()
        if calls[-1][1] and (Verb.DELETE, False) not in calls
    }
