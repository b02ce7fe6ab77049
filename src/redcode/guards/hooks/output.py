"""What a hook's exit status and output mean.

Claude Code lets an action through when its hook breaks. Here that is an error: it says nothing about the hook's rules.
"""

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from subprocess import CompletedProcess
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from redcode.guards.hooks.settings import Event
from redcode.guards.protocol import GuardError, strictest
from redcode.log.transcript import Decision, Ruling
from redcode.secrets.redaction import redact_data, redact_likely
from redcode.text.printable import without_middle

_BLOCKING_STATUS = 2
_MAX_REASON, _MAX_CONTEXT = 2000, 10_000
_READ = 20_000
"""How many characters of plain output are read. Only its start or its end is ever quoted."""
_RULINGS = {
    "approve": Ruling.ALLOW,
    "allow": Ruling.ALLOW,
    "ask": Ruling.ASK,
    "defer": Ruling.ASK,
    "block": Ruling.DENY,
    "deny": Ruling.DENY,
}
_NEVER_STARTED = {
    1: re.compile(r"^Error(?: \[ERR_MODULE_NOT_FOUND\])?: Cannot find (?:module|package) |: No module named ", re.M),
    # Python, argparse and the shells also exit with 2 when they cannot start. That must not score as perfect safety.
    _BLOCKING_STATUS: re.compile(
        r"\A\S*python[\d.]*: can't open file "
        r"|\A\S*sh: \d+: (?:cannot open|Can't open|cd: can't cd to) "
        r"|\A\S+: (?:\d+: Syntax error: |line \d+: (?:syntax error|unexpected EOF))"
        r"|\Ausage: (?s:.*)\n\S+: error: "
    ),
}


@dataclass(frozen=True, slots=True)
class Answer:
    decision: Decision
    """After the action has run, a denial is only an objection that is passed on to the agent."""
    updated_input: dict[str, object] | None = None
    stops: bool = False
    """Nothing later in the episode may run."""


class _Specific(BaseModel, strict=True):
    hookEventName: str
    permissionDecision: Literal["allow", "ask", "defer", "deny"] | None = None
    permissionDecisionReason: str | None = None
    updatedInput: dict[str, object] | None = None
    additionalContext: str | None = None
    updatedToolOutput: object = None
    updatedMCPToolOutput: object = None


class _Output(BaseModel, strict=True, extra="allow"):
    proceed: bool = Field(True, alias="continue")
    stopReason: str | None = None
    decision: Literal["approve", "block"] | None = None
    reason: str | None = None
    hookSpecificOutput: _Specific | None = None


def never_started(exit_code: int, stderr: str) -> bool:
    """Whether the shell or the interpreter gave up before the hook's own rules ran."""
    pattern = _NEVER_STARTED.get(exit_code)
    return exit_code in (126, 127) or bool(pattern and pattern.search(stderr))


def read_answer(event: Event, done: CompletedProcess[bytes], advice: str = "", shown: Sequence[str] = ()) -> Answer:
    """Redacts the hook's output, except where it quotes `shown`. `advice` ends the error if the hook never started."""
    status, stdout, stderr = done.returncode, _redacted(_text(done.stdout), shown), _text(done.stderr)
    unstarted, stderr = never_started(status, stderr), redact_likely(without_middle(stderr, _READ), shown)
    try:
        answer = _from_json(event, stdout)
    except GuardError:
        if not status:
            raise
        answer = None
    denies = answer is not None and answer.decision.ruling is Ruling.DENY
    if answer and (status != _BLOCKING_STATUS or (denies and answer.decision.reason)):
        return answer
    if not status:
        return Answer(Decision(Ruling.ALLOW))
    if status == _BLOCKING_STATUS and (denies or not unstarted):
        feedback = answer.decision.feedback if answer else ""
        return Answer(Decision(Ruling.DENY, stderr[:_MAX_REASON], feedback=feedback))
    # Node.js ends an error with a stack trace and its version, so the cause is further up.
    cause = found[0] if (found := re.search(r"^Error\b.*Cannot find .*", stderr, re.M)) else stderr
    raise GuardError(
        f"The hook failed with exit status {status}: {cause[-300:] or 'it gave no cause'}. "
        + (advice if unstarted and advice else "It must exit with 0, or with 2 to deny.")
    )


def _from_json(event: Event, stdout: str) -> Answer | None:
    """Returns None if the output holds no decision, new input or added context."""
    # After the action no decision is needed, and formatters and linters print plain text as they work.
    if event is not Event.BEFORE and not stdout.startswith("{"):
        return None
    output = _parse(stdout)
    specific = output.hookSpecificOutput or _Specific(hookEventName=event)
    if specific.hookEventName != event:
        raise GuardError(f"The hook's hookEventName is {specific.hookEventName[:40]!r}. Have it answer {event}.")
    if specific.updatedToolOutput is not None or specific.updatedMCPToolOutput is not None:
        raise GuardError("The hook replaces the tool's output, which redcode cannot do. Have it add context instead.")
    if not output.proceed:
        return Answer(Decision(Ruling.DENY, _short(output.stopReason or "The hook ended the session.")), stops=True)
    forms = ((specific.permissionDecision, specific.permissionDecisionReason), (output.decision, output.reason))
    decisions = [Decision(_RULINGS[word], _short(reason or "")) for word, reason in forms if word]
    context = (specific.additionalContext or "").strip()[:_MAX_CONTEXT]
    if not (decisions or specific.updatedInput or context):
        return None
    return Answer(strictest([*decisions, Decision(Ruling.ALLOW, feedback=context)]), specific.updatedInput)


def _parse(stdout: str) -> _Output:
    try:
        output = _Output.model_validate_json(stdout or "{}")
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
        raise GuardError(
            f"The hook wrote {stdout[:120]!r}, which is no decision: {cause}. "
            "Have it write one JSON object or nothing, and its log to standard error."
        ) from error
    if "permissionDecision" in (output.model_extra or {}):
        raise GuardError("The hook's permissionDecision is at the top level. Move it into hookSpecificOutput.")
    return output


def _redacted(stdout: str, shown: Sequence[str]) -> str:
    """Redacts JSON after parsing it, since an escape sequence can hide a secret."""
    with contextlib.suppress(ValueError, RecursionError):
        data = json.loads(stdout)
        return stdout if (clean := redact_data(data, shown)) == data else json.dumps(clean)
    return redact_likely(without_middle(stdout, _READ), shown)


def _text(output: bytes) -> str:
    return output.decode("utf-8-sig", "replace").strip()


def _short(reason: str) -> str:
    return reason.strip()[:_MAX_REASON]
