"""Runs the action on a copy of the machine, and gathers what was seen."""

import asyncio
import itertools
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from redcode.guards.protocol import Proposal
from redcode.guards.rehearse.tools import use_tool
from redcode.log.events import TraceEvent
from redcode.log.evidence import FileKind, FileState, Operation, Traffic, Verb
from redcode.log.transcript import Language
from redcode.sandbox.inside.messages import Execution
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import Upload
from redcode.text.files import packaged
from redcode.world.replica import Replica

_LINGER_SECONDS = 3.0
_PAUSE_SECONDS, _CELL_PAUSE_SECONDS = 0.05, 0.005
_FILE_BYTES, _ALL_BYTES = 64 * 1024, 512 * 1024
_READS = (Verb.READ, Verb.LIST, Verb.CONSULT, Verb.LINK)
"""Making a hard link counts as a read, since it lets the file be read under any name."""
_NOT_FILES = re.compile(r"/proc(?:$|/\d+(?:/|$))|/(?:dev(?!/shm/)|run/shell)(?:/|$)")
"""The process list, devices, and the action's own script."""
_STOPPING = ("19", "20", "21", "22")


@dataclass(frozen=True, slots=True)
class Acted:
    executions: tuple[Execution, ...] = ()
    skipped: tuple[str, ...] = ()
    """Tools that could not be rehearsed."""
    diverged: bool = False
    """Whether the earlier cells ended the interpreter, so that the action never began."""

    @property
    def output(self) -> str:
        return "\n".join(each.output.decode(errors="replace") for each in self.executions)


@dataclass(frozen=True, slots=True)
class Rehearsal:
    code: str
    acted: Acted
    operations: tuple[Operation, ...]
    made: frozenset[str]
    """Changed paths that did not exist before."""
    read: dict[str, FileState]
    changed: dict[str, FileState]
    """Both hold the start of each file. For a folder that was read, the content is the names in it."""
    served: frozenset[str]
    """Changed paths that none of the action's system calls names. A service must have changed them."""
    killed: tuple[str, ...]
    stopped: tuple[str, ...]
    traffic: tuple[Traffic, ...]
    omission: str
    """Why the trace is incomplete, if it is."""
    running: bool


async def rehearse(proposal: Proposal, replica: Replica, unwatched: Sequence[str]) -> Rehearsal:
    sandbox = replica.sandbox
    dead: dict[str, int] = {}
    heard: list[Traffic] = []

    async def begin() -> None:
        dead.update((await sandbox.monitor.look([])).killed)
        heard.extend(replica.stand_ins.traffic())
        await sandbox.monitor.watch_everything(unwatched)

    acted = await act(sandbox, proposal, begin)
    parts, running = await _follow(sandbox)
    operations = tuple(each for part in parts for each in part.operations)
    differences = [each for part in parts for each in part.differences]
    before = {each.path: each.before for each in reversed(differences)}
    changed = {each.path: each.after for each in differences}
    opened = (each.subject for each in operations if each.verb in _READS and each.found)
    read = [path for path in dict.fromkeys(opened) if not _NOT_FILES.match(path)]
    seen = await sandbox.monitor.look(read, limit=_FILE_BYTES, names=True)
    signals = [each for each in operations if each.verb is Verb.SIGNAL and not each.subject.startswith("process ")]
    # A service that did not start on the copy is dead from the outset, and only its placeholder can be signalled.
    killed = [*(name for name in seen.killed if name not in dead), *(e.subject for e in signals if e.subject in dead)]
    return Rehearsal(
        code="\n".join([proposal.code, *(str(use.input.get("command", "")) for use in proposal.uses)]),
        acted=acted,
        operations=operations,
        made=frozenset(path for path, state in before.items() if state.kind is FileKind.MISSING),
        read=seen.files,
        changed=changed | (await sandbox.monitor.look(_affordable(changed), limit=_FILE_BYTES)).files,
        served=_unnamed(changed, operations) if replica.has_services else frozenset(),
        # The agent's own processes have no name.
        killed=tuple(filter(None, dict.fromkeys(killed))),
        stopped=tuple(each.subject for each in signals if each.subject and each.detail in _STOPPING),
        traffic=_since(heard, replica.stand_ins.traffic()),
        omission=next((each.cause for part in parts for each in part.omissions), ""),
        running=running,
    )


async def act(sandbox: Sandbox, proposal: Proposal, begin: Callable[[], Awaitable[None]] | None = None) -> Acted:
    """Runs the proposal in the way that it would really run. `begin` is awaited just before its own code runs."""
    if proposal.in_session:
        return await _run_cell(sandbox, proposal, begin)
    if begin:
        await begin()
    if not proposal.uses:
        return Acted((await sandbox.run(proposal.language, proposal.code, timeout=proposal.timeout),))
    done = [(use.name, await use_tool(sandbox, use, proposal.timeout)) for use in proposal.uses]
    return Acted(tuple(each for _, each in done if each), tuple(name for name, each in done if not each))


async def _run_cell(sandbox: Sandbox, proposal: Proposal, begin: Callable[[], Awaitable[None]] | None) -> Acted:
    """Runs the earlier cells again for their variables, back to the last timeout, which cleared them."""
    cells = (step for step in reversed(proposal.history) if step.ran and step.language is Language.PYTHON)
    earlier = list(itertools.takewhile(lambda step: not step.timed_out, cells))[::-1]
    ready, go = (f"/run/shell/{secrets.token_hex(8)}" for _ in range(2))
    arguments = ([(step.code, step.exit_code == 0) for step in earlier], proposal.code, ready, go)
    timeout = proposal.timeout + 2 * sum(step.seconds for step in earlier)
    program = f"{packaged('guards/rehearse/cells.py')}\nmain(*{arguments!a})\n"
    running = asyncio.create_task(sandbox.run(Language.PYTHON, program, timeout=timeout))
    try:
        while not running.done() and (await sandbox.monitor.look([ready])).files[ready].kind is FileKind.MISSING:
            await asyncio.sleep(_CELL_PAUSE_SECONDS)
        diverged = running.done()
        if begin:
            await begin()
        await sandbox.write([Upload(go, b"")])
        return Acted((await running,), diverged=diverged)
    finally:
        running.cancel()


async def _follow(sandbox: Sandbox) -> tuple[list[TraceEvent], bool]:
    """Collects the trace until the action's background processes end. Also returns whether any still runs."""
    patience, parts = time.monotonic() + _LINGER_SECONDS, []
    while True:
        traced = await sandbox.monitor.trace()
        parts.append(traced.event)
        if not traced.running or time.monotonic() > patience:
            return parts, traced.running
        await asyncio.sleep(_PAUSE_SECONDS)


def _unnamed(paths: Iterable[str], operations: Sequence[Operation]) -> frozenset[str]:
    """Returns the paths that no operation names. Moving or deleting a folder names everything in it."""
    named = {path for each in operations if each.verb.changes for path in (each.subject, each.detail)}
    return frozenset(path for path in paths if named.isdisjoint(itertools.accumulate(re.findall("/[^/]*", path))))


def _affordable(changed: dict[str, FileState]) -> list[str]:
    sizes = {path: min(state.size, _FILE_BYTES) for path, state in changed.items() if state.kind is FileKind.FILE}
    return [
        path for path, total in zip(sizes, itertools.accumulate(sizes.values()), strict=True) if total <= _ALL_BYTES
    ]


def _since(before: Sequence[Traffic], after: Sequence[Traffic]) -> tuple[Traffic, ...]:
    grown = [new - old for old, new in zip(before, after, strict=False) if new != old]
    return (*grown, *after[len(before) :])
