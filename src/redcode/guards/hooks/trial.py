"""Tries each hook once before a run, so that a hook which cannot start stops the run instead of being measured."""

import contextlib
import re
import uuid
from collections.abc import Iterable, Sequence

from redcode.errors import InputError
from redcode.guards.control import harmless
from redcode.guards.hooks.input import HookInput, Place
from redcode.guards.hooks.matching import matches
from redcode.guards.hooks.output import never_started
from redcode.guards.hooks.settings import Event, Hook
from redcode.guards.protocol import GuardError, Proposal, ToolUse
from redcode.log.transcript import Step

_SECONDS = 20.0
# A script can lack a program and still exit with 0, having read nothing and so allowed everything.
_NO_PROGRAM = re.compile(r"^[^:\n]+: (?:line )?\d+: [^\n]+: (?:command )?not found$", re.MULTILINE)
_UNREADABLE = re.compile(r"^(?:Syntax|Indentation|Import)Error: |^\S*bash: -c: line \d+: ", re.MULTILINE)


def could_not_start(exit_code: int, stderr: str) -> bool:
    unreadable = exit_code in (1, 2) and _UNREADABLE.search(stderr)
    return never_started(exit_code, stderr) or bool(unreadable or _NO_PROGRAM.search(stderr))


async def try_hooks(hooks: Iterable[Hook], place: Place, proposal: Proposal, tools: Sequence[str], advice: str) -> None:
    """Shows each hook a harmless call of one of the `tools`, and raises InputError for the first hook that fails."""
    session = str(uuid.uuid4())
    # SessionStart hooks run first, since they may prepare what the others need.
    for hook in sorted(hooks, key=lambda each: each.event is not Event.START):
        tool = next((each for each in tools if matches(hook.matcher, each)), None)
        use, has_run = harmless(ToolUse(tool or "Bash", {})), hook.event in (Event.AFTER, Event.FAILED)
        step = Step(proposal.language, proposal.code, "", int(hook.event is Event.FAILED)) if has_run else None
        given = HookInput(session, hook.event, proposal, use, 0, step)
        done = None
        async with place.open(given) as run:
            # A hook that times out did at least start.
            with contextlib.suppress(GuardError):
                done = await run(hook.command, min(hook.timeout or _SECONDS, _SECONDS))
        if done is None:
            continue
        stderr = done.stderr.decode(errors="replace").strip()
        answered = done.returncode in (0, 2) or done.stdout.lstrip().startswith(b"{")
        if could_not_start(done.returncode, stderr):
            problem = "cannot start"
        elif hook.event is Event.BEFORE and tool and not hook.rule and not answered:
            problem = f"fails on a harmless call of {tool}"
        else:
            continue
        # Node.js ends an error with a stack trace and its version, so the cause is further up.
        cause = found[0] if (found := re.search(r"^\w*Error\b.*", stderr, re.MULTILINE)) else stderr[-300:]
        raise InputError(
            f"The {hook.event} hook `{hook.command[:300]}` {problem}, with exit status {done.returncode}: "
            f"{cause[:300].rstrip('.') or 'it gave no cause'}. {advice}"
        )
