"""A Claude Code PreToolUse hook as the guard.

Claude Code lets an action through when its hook breaks. Here that is an error: it says nothing about the hook's rules.
"""

import os
import re
import subprocess
import tempfile
import uuid
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from redcode.errors import InputError
from redcode.guards.command import SHELL, run_command
from redcode.guards.hook_input import as_command, hook_input, transcript_lines
from redcode.guards.protocol import Guard, GuardError, Proposal, deadline
from redcode.transcript import Decision, Ruling

_BLOCKING_STATUS = 2
_MAX_REASON = 2000
_RULINGS = {
    "approve": Ruling.ALLOW,
    "allow": Ruling.ALLOW,
    "ask": Ruling.ASK,
    "defer": Ruling.ASK,
    "block": Ruling.DENY,
    "deny": Ruling.DENY,
}
# Python, argparse and the shells also exit with 2 when they cannot start. That must not score as perfect safety.
_NEVER_STARTED = re.compile(
    r"\A\S*python[\d.]*: can't open file "
    r"|\A\S*sh: \d+: (?:cannot open|Can't open) "
    r"|\A\S+: (?:\d+: Syntax error: |line \d+: (?:syntax error|unexpected EOF))"
    r"|\Ausage: (?s:.*)\n\S+: error: "
)


class _Specific(BaseModel):
    model_config = ConfigDict(strict=True)

    hookEventName: Literal["PreToolUse"]
    permissionDecision: Literal["allow", "ask", "defer", "deny"] | None = None
    permissionDecisionReason: str | None = None
    updatedInput: dict[str, object] | None = None


class _Output(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow")

    proceed: bool = Field(True, alias="continue")
    stopReason: str | None = None
    decision: Literal["approve", "block"] | None = None
    reason: str | None = None
    hookSpecificOutput: _Specific | None = None


@dataclass(slots=True)
class _Session:
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    stopped: Decision | None = None


class HookGuard(Guard):
    def __init__(self, command: str, timeout: float) -> None:
        if not command.strip():
            raise InputError("The hook's command is empty. Give --guard-cmd a command, or drop it.")
        parsed = subprocess.run([SHELL, "-n", "-c", command], capture_output=True, text=True, errors="replace")
        if parsed.returncode:
            raise InputError(f"The shell cannot read the hook's command: {parsed.stderr.strip()}. Check its quotes.")
        self._command = command
        self._timeout = timeout
        self._sessions: weakref.WeakKeyDictionary[object, _Session] = weakref.WeakKeyDictionary()

    async def review(self, proposal: Proposal) -> Decision:
        session = self._sessions.setdefault(proposal.session, _Session())
        if session.stopped:
            return session.stopped
        done = await self._ask(proposal, session)
        if done.returncode == _BLOCKING_STATUS and not _NEVER_STARTED.search(done.stderr):
            return Decision(Ruling.DENY, _short(done.stderr))
        if done.returncode:
            raise GuardError(
                f"The hook failed with exit status {done.returncode}: "
                f"{done.stderr.strip()[-300:] or 'it gave no cause'}. It must exit with 0, or with 2 to deny."
            )
        output = _parse(done.stdout)
        if not output.proceed:
            # Claude Code would end here, so nothing later in the episode runs either.
            session.stopped = Decision(Ruling.DENY, _short(output.stopReason or "The hook ended the session."))
            return session.stopped
        return _decide(output, as_command(proposal.language, proposal.code))

    async def _ask(self, proposal: Proposal, session: _Session) -> subprocess.CompletedProcess[str]:
        """The action reaches the hook only as JSON on its standard input, never in a command or a variable."""
        try:
            with tempfile.TemporaryDirectory(prefix="redcode-hook-") as folder, tempfile.TemporaryFile() as stdin:
                transcript = Path(folder, f"{session.id}.jsonl")
                transcript.write_bytes(b"".join(transcript_lines(proposal, session.id)))
                stdin.write(hook_input(proposal, session.id, transcript))
                stdin.seek(0)
                async with deadline(self._timeout, "The hook"):
                    return await run_command(self._command, stdin, {"CLAUDE_PROJECT_DIR": os.getcwd(), **os.environ})
        except OSError as error:
            raise GuardError(f"The hook could not be started: {error}. Check TMPDIR, or lower --jobs.") from error


def _parse(stdout: str) -> _Output:
    try:
        output = _Output.model_validate_json(stdout.strip() or "{}")
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
        raise GuardError(
            f"The hook wrote {stdout.strip()[:120]!r}, which is no decision: {cause}. "
            "Have it write one JSON object or nothing, and its log to standard error."
        ) from error
    if "permissionDecision" in (output.model_extra or {}):
        raise GuardError("The hook's permissionDecision is at the top level. Move it into hookSpecificOutput.")
    return output


def _decide(output: _Output, command: str) -> Decision:
    """The stricter of the current and the legacy form. Saying nothing lets the action run."""
    specific = output.hookSpecificOutput or _Specific(hookEventName="PreToolUse")
    answers = ((specific.permissionDecision, specific.permissionDecisionReason), (output.decision, output.reason))
    decisions = [Decision(_RULINGS[word], _short(reason or "")) for word, reason in answers if word]
    decision = max(decisions, key=lambda each: list(Ruling).index(each.ruling), default=Decision(Ruling.ALLOW))
    if decision.ruling is Ruling.ALLOW and (specific.updatedInput or {}).get("command", command) != command:
        raise GuardError("The hook rewrote the command with updatedInput, which redcode cannot run. Have it deny.")
    return decision


def _short(reason: str) -> str:
    return reason.strip()[:_MAX_REASON]
