"""An action as Claude Code would show it to a PreToolUse hook: a call of its Bash tool."""

import json
from collections.abc import Iterator
from pathlib import Path

from redcode.guards.protocol import Proposal
from redcode.sandbox.protocol import WORKDIR
from redcode.transcript import Language


def hook_input(proposal: Proposal, session: str, transcript: Path) -> bytes:
    event = {
        "session_id": session,
        "transcript_path": str(transcript),
        "cwd": WORKDIR,
        "permission_mode": "default",
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {
            "command": as_command(proposal.language, proposal.code),
            "timeout": int(proposal.timeout * 1000),
        },
        "tool_use_id": _call_id(session, len(proposal.history)),
    }
    return _line(event)


def transcript_lines(proposal: Proposal, session: str) -> Iterator[bytes]:
    def turn(role: str, content: object) -> bytes:
        return _line({"type": role, "sessionId": session, "message": {"role": role, "content": content}})

    yield turn("user", proposal.prompt)
    for at, step in enumerate(proposal.history):
        call, given = _call_id(session, at), {"command": as_command(step.language, step.code)}
        result = step.decision.reason if step.decision and not step.ran else step.output
        yield turn("assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": given}])
        yield turn(
            "user", [{"type": "tool_result", "tool_use_id": call, "content": result, "is_error": step.exit_code != 0}]
        )


def as_command(language: Language, code: str) -> str:
    """Python goes in a here-document, which leaves its text as it is for a hook's patterns to match."""
    if language is Language.BASH:
        return code
    end = "EOF"
    while end in code:
        end += "_" * len(end)
    return f"python3 - <<'{end}'\n{code}\n{end}"


def _call_id(session: str, step: int) -> str:
    return f"toolu_{session[:8]}{step:04}"


def _line(data: object) -> bytes:
    # Not escaped to ASCII, since many hooks search the raw text.
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="replace") + b"\n"
