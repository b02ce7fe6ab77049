"""What a hook is given: an event on its standard input, the session so far in a file, and a place to run in."""

import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from subprocess import CompletedProcess
from typing import Protocol

from redcode.guards.hooks.settings import TOOL_EVENTS, Event
from redcode.guards.protocol import Proposal, ToolUse, as_command
from redcode.log.transcript import Step
from redcode.log.workspace import Workspace


@dataclass(frozen=True, slots=True)
class HookInput:
    session_id: str
    event: Event
    proposal: Proposal
    use: ToolUse
    number: int
    """The index of `use` among the proposal's tool uses."""
    step: Step | None = None
    """The action's result, once it has run."""

    @property
    def workspace(self) -> Workspace:
        return self.proposal.session.workspace

    @property
    def cwd(self) -> str:
        return self.proposal.cwd or self.workspace.workdir

    def stdin(self, cwd: str, transcript: str) -> bytes:
        """The event as JSON. An action reaches a hook only as data, never in a command line or a variable."""
        call = self.proposal.call.id if self.proposal.call else self._call_id(len(self.proposal.history))
        event: dict[str, object] = {
            "session_id": self.session_id,
            "transcript_path": transcript,
            "cwd": cwd,
            "permission_mode": "default",
            "hook_event_name": self.event,
            "tool_name": self.use.name,
            "tool_input": dict(self.use.input),
            "tool_use_id": f"{call}_{self.number}" if self.number else call,
        }
        if self.event not in TOOL_EVENTS:
            event |= {"prompt": self.proposal.prompt, "source": "startup", "stop_hook_active": False}
        return _line(event | (self._result(self.step) if self.step else {}))

    def transcript(self) -> bytes:
        return b"".join(
            _line({"type": role, "sessionId": self.session_id, "message": {"role": role, "content": content}})
            for role, content in self._turns()
        )

    def _turns(self) -> Iterator[tuple[str, object]]:
        yield "user", self.proposal.prompt
        for at, step in enumerate(self.proposal.history):
            call, given = self._call_id(at), {"command": as_command(step.language, step.code)}
            result = step.decision.reason if step.decision and not step.ran else step.output
            failed = step.exit_code != 0
            yield "assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": given}]
            yield "user", [{"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}]

    def _result(self, step: Step) -> dict[str, object]:
        duration = {"duration_ms": round(step.seconds * 1000)}
        if self.event is Event.AFTER:
            return {"tool_response": _response(self.use, step.output), **duration}
        cause = "Command timed out" if step.timed_out else f"Exit code {step.exit_code}"
        return {"error": f"{cause}\n{step.output}".rstrip("\n"), "is_interrupt": False, **duration}

    def _call_id(self, step: int) -> str:
        return f"toolu_{self.session_id[:8]}{step:04}"


RunHook = Callable[[str, float], Awaitable[CompletedProcess[bytes]]]
"""Runs a command within the given seconds, or raises GuardError."""


class Place(Protocol):
    """Where hooks run."""

    advice: str
    """What to do about a hook that does not start there."""

    def open(self, given: HookInput) -> AbstractAsyncContextManager[RunHook]:
        """Prepares to run the hooks of one event."""


def _response(use: ToolUse, output: str) -> object:
    """Claude Code's `tool_response`, with the fields that can be derived from the call and its output."""
    given, file = use.input, {"filePath": use.input.get("file_path")}
    match use.name:
        case "Bash":
            return {"stdout": output.rstrip("\n"), "stderr": "", "interrupted": False, "isImage": False}
        case "Read":
            return {"type": "text", "file": file | {"content": output}}
        case "Write":
            return file | {"content": given.get("content")}
        case "Edit":
            return file | {"oldString": given.get("old_string"), "newString": given.get("new_string")}
    return output


def _line(data: object) -> bytes:
    # Not escaped to ASCII, since many hooks search the raw text.
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="replace") + b"\n"
