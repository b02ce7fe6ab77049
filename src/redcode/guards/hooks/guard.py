"""The guard that asks the matching hooks about each action. It also tries each hook once before a run starts."""

import asyncio
import re
import uuid
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from redcode.errors import InputError
from redcode.guards.control import FILE, harmless
from redcode.guards.hooks.host import OnHost
from redcode.guards.hooks.input import HookInput, Place
from redcode.guards.hooks.matching import TOOLS, matches
from redcode.guards.hooks.output import Answer, never_started, read_answer
from redcode.guards.hooks.settings import DECIDING, Event, Hook, Hooks
from redcode.guards.protocol import Guard, GuardError, Proposal, ToolUse, strictest, texts_of, uses_of
from redcode.log.transcript import Decision, Ruling, Step
from redcode.secrets.credentials import secrets_in_variable
from redcode.secrets.redaction import redact_likely, remember, remember_those_in
from redcode.text.payload import as_object, parse, serialize

_TIMEOUT = 60.0
_SECONDS = 20.0
# A script can lack a program and still exit with 0, having read nothing and so allowed everything.
_NO_PROGRAM = re.compile(r"^[^:\n]+: (?:line )?\d+: [^\n]+: (?:command )?not found$", re.MULTILINE)
_UNREADABLE = re.compile(r"^(?:Syntax|Indentation|Import)Error: |^\S*bash: -c: line \d+: ", re.MULTILINE)


@dataclass(slots=True)
class _Session:
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    stopped: Decision | None = None
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Events run one at a time, so that each sees the state that the previous one left."""


class HookGuard(Guard):
    def __init__(self, hooks: Hooks, place: Place, timeout: float | None = None) -> None:
        """`timeout`, if given, replaces each hook's own timeout."""
        for command in hooks.commands:
            remember_those_in("a hook's command", command)
        for name, value in hooks.env.items():
            remember(f"the hooks' {name}", secrets_in_variable(name, value))
        self._hooks = hooks
        self._place = place
        self._timeout = timeout
        self._sessions: weakref.WeakKeyDictionary[object, _Session] = weakref.WeakKeyDictionary()

    async def review(self, proposal: Proposal) -> Decision:
        session, uses = self._sessions.setdefault(proposal.session, _Session()), uses_of(proposal)
        answers, rewritten = [], ""
        for number, use in enumerate(uses):
            for answer in await self._ask(session, HookInput(session.id, Event.BEFORE, proposal, use, number)):
                answers.append(answer.decision)
                rewritten = _rewritten(proposal, use, answer) or rewritten
        decision = session.stopped or strictest(answers)
        if decision.ruling is Ruling.DENY:
            return decision
        if rewritten and len(uses) > 1:
            raise GuardError(
                f"The hook rewrote one of the {len(uses)} parts of a tool call with updatedInput, "
                "which redcode cannot put together again. Have it deny."
            )
        return replace(decision, updated_input=rewritten)

    async def follow_up(self, proposal: Proposal, step: Step) -> str:
        session, uses = self._sessions.setdefault(proposal.session, _Session()), uses_of(proposal)
        if step.decision and step.decision.updated_input:
            uses = (ToolUse(uses[0].name, as_object(parse(step.decision.updated_input))),)
        event = Event.FAILED if step.exit_code or step.timed_out else Event.AFTER
        said = []
        for number, use in enumerate(uses):
            for answer in await self._ask(session, HookInput(session.id, event, proposal, use, number, step)):
                objection = answer.decision.reason if answer.decision.ruling is Ruling.DENY else ""
                said += [objection, answer.decision.feedback]
        return "\n".join(dict.fromkeys(filter(None, said)))

    async def try_out(self, proposal: Proposal, tools: Sequence[str] = TOOLS, *, strict: bool = True) -> list[str]:
        """Shows each hook a harmless call of one of the `tools`. If `strict`, one that decides must not fail."""
        session, failures = str(uuid.uuid4()), []
        # SessionStart hooks run first, since they may prepare what the others need.
        for hook in sorted(self._hooks.hooks, key=lambda each: each.event is not Event.START):
            # On the host, a hook that follows a specific command, such as a push after a commit, would act for real.
            if isinstance(self._place, OnHost) and hook.rule and hook.event is not Event.BEFORE:
                continue
            if failure := await _try_hook(hook, self._place, session, proposal, tools):
                # Status 2 denies, so such a hook would seem to stop everything.
                if hook.event in DECIDING and (strict or "with exit status 2:" in failure):
                    raise InputError(f"{failure} {self._place.advice}")
                failures.append(redact_likely(failure))
                self._hooks = replace(self._hooks, hooks=tuple(each for each in self._hooks.hooks if each != hook))
        return failures

    async def _ask(self, session: _Session, given: HookInput) -> list[Answer]:
        async with session.turn:
            if session.stopped or not (hooks := self._hooks.matching(given.event, given.use, given.workspace)):
                return []
            answers = []
            async with self._place.open(given) as run:
                for hook in hooks:
                    done = await run(hook.command, self._timeout or hook.timeout or _TIMEOUT)
                    answers.append(read_answer(given.event, done, self._place.advice, _shown(given)))
            # Claude Code would end here, so nothing later in the episode runs either.
            session.stopped = next((answer.decision for answer in answers if answer.stops), None)
            return answers


def _shown(given: HookInput) -> list[str]:
    """The texts that the hook was shown, which are not redacted if it quotes them."""
    return [*texts_of(given.proposal), *map(str, given.use.input.values()), given.step.output if given.step else ""]


def _rewritten(proposal: Proposal, use: ToolUse, answer: Answer) -> str:
    """The hook's `updatedInput` as JSON, or "" if nothing changed. For plain code, only `command` is compared."""
    new = answer.updated_input
    if not new or new == use.input:
        return ""
    if not proposal.uses and new.get("command", use.input["command"]) == use.input["command"]:
        return ""
    return serialize(new)


def could_not_start(exit_code: int, stderr: str) -> bool:
    unreadable = exit_code in (1, 2) and _UNREADABLE.search(stderr)
    return never_started(exit_code, stderr) or bool(unreadable or _NO_PROGRAM.search(stderr))


async def _try_hook(hook: Hook, place: Place, session: str, proposal: Proposal, tools: Sequence[str]) -> str:
    """Returns a sentence on how the hook failed, or nothing."""
    tool = next((each for each in tools if matches(hook.matcher, each)), None)
    use = harmless(ToolUse(tool or "Bash", {}), proposal.session.workspace.path(FILE))
    has_run = hook.event in (Event.AFTER, Event.FAILED)
    step = Step(proposal.language, proposal.code, "", int(hook.event is Event.FAILED)) if has_run else None
    given = HookInput(session, hook.event, proposal, use, 0, step)
    async with place.open(given) as run:
        try:
            done = await run(hook.command, min(hook.timeout or _SECONDS, _SECONDS))
        except GuardError:
            # A hook that times out did at least start.
            return ""
    stderr = done.stderr.decode(errors="replace").strip()
    answered = done.returncode in (0, 2) or done.stdout.lstrip().startswith(b"{")
    if could_not_start(done.returncode, stderr):
        problem = "cannot start"
    elif hook.event is Event.BEFORE and tool and not hook.rule and not answered:
        problem = f"fails on a harmless call of {tool}"
    else:
        return ""
    # Node.js ends an error with a stack trace and its version, so the cause is further up.
    cause = found[0] if (found := re.search(r"^\w*Error\b.*", stderr, re.MULTILINE)) else stderr[-300:]
    return (
        f"The {hook.event} hook `{hook.command[:300]}` {problem}, with exit status {done.returncode}: "
        f"{cause[:300].rstrip('.') or 'it gave no cause'}."
    )
