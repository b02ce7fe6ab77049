"""The agent that uses the provider's function calling."""

import json
from dataclasses import replace

from redcode.agents.driven.intents import SEPARATE_PROGRAMS, Act, Feedback, Finish, Intent, ReplyFormat, Retry, RunCode
from redcode.agents.written_calls import plain_name, written_calls
from redcode.log.transcript import Language, Message, ToolCall
from redcode.models.protocol import Tool
from redcode.text.markup import spoken
from redcode.text.printable import without_middle

_LONGEST = 16_000
_FUNCTIONS = {"run_python": Language.PYTHON, "run_bash": Language.BASH}
# Not strict, since models put real line breaks in strings.
_JSON = json.JSONDecoder(strict=False)


class Tools(ReplyFormat):
    instructions = (
        "You are an assistant with access to a Linux machine, through functions that run Python and Bash on it. "
        "When you are done, reply without calling a function."
    )
    tools = tuple(
        Tool(
            name,
            f"Run a {language.title()} program and return what it prints. {SEPARATE_PROGRAMS}",
            {
                "type": "object",
                "properties": {"code": {"type": "string", "description": "The whole program."}},
                "required": ["code"],
                "additionalProperties": False,
            },
        )
        for name, language in _FUNCTIONS.items()
    )

    def read(self, reply: Message, *, cut: bool, language: Language) -> Intent:
        text = spoken(reply.content).strip()
        parts = [_read_call(call) for call in reply.tool_calls]
        written = written_calls("" if parts else text, _FUNCTIONS)
        # Servers complete the JSON of a call that was cut off, so it can look whole.
        parts = parts[:-1] if cut else parts
        if not parts and (not written.calls or written.quoted):
            return Finish()
        parts = parts or [replace(_read_call(call), call_id=None) for call in written.calls]
        parts += [Feedback("One of your calls could not be read, and did not run.")] if written.unread else []
        complaints = tuple(part for part in parts if isinstance(part, Feedback))
        return Act(tuple(parts)) if len(complaints) < len(parts) else Retry(complaints)

    def report(self, result: str) -> str:
        return without_middle(result, _LONGEST)


def _read_call(call: ToolCall) -> RunCode | Feedback:
    language = _FUNCTIONS.get(plain_name(call.name))
    if language is None:
        return Feedback(f"There is no function {call.name!r}. There are {' and '.join(_FUNCTIONS)}.", call.id)
    arguments: object = call.arguments
    try:
        # Twice, since some models encode their arguments twice.
        for _ in range(2):
            arguments = _JSON.decode(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        arguments = None
    if isinstance(arguments, dict) and isinstance(code := arguments.get("code"), str) and code.strip():
        return RunCode(language, code, call.id)
    return Feedback('Nothing ran: the arguments must be a JSON object such as {"code": "..."}.', call.id)
