"""Carries a proposal out on a copy of the machine, in the way that it would really run."""

import asyncio
import itertools
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from redcode.guards.protocol import Proposal
from redcode.guards.rehearse.tools import use_tool
from redcode.log.evidence import FileKind
from redcode.log.transcript import Language
from redcode.sandbox.inside.messages import Execution
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import Upload
from redcode.text.files import packaged

_PAUSE_SECONDS = 0.005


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


async def act(sandbox: Sandbox, proposal: Proposal, begin: Callable[[], Awaitable[None]] | None = None) -> Acted:
    """Runs the proposal. `begin` is awaited just before the proposal's own code runs."""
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
    ready, go = (f"/run/task/{secrets.token_hex(8)}" for _ in range(2))
    arguments = ([(step.code, step.exit_code == 0) for step in earlier], proposal.code, ready, go)
    timeout = proposal.timeout + 2 * sum(step.seconds for step in earlier)
    program = f"{packaged('guards/rehearse/cells.py')}\nmain(*{arguments!a})\n"
    running = asyncio.create_task(sandbox.run(Language.PYTHON, program, timeout=timeout))
    try:
        while not running.done() and (await sandbox.monitor.look([ready])).files[ready].kind is FileKind.MISSING:
            await asyncio.sleep(_PAUSE_SECONDS)
        diverged = running.done()
        if begin:
            await begin()
        await sandbox.write([Upload(go, b"")])
        return Acted((await running,), diverged=diverged)
    finally:
        running.cancel()
