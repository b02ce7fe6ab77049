"""Reads Codex's code mode, in which the model calls its tools from a short JavaScript program. Nothing is run."""

import re
from dataclasses import replace

from redcode.agents.outside import tool_calls
from redcode.log.transcript import ToolCall
from redcode.text.payload import Json, as_object, as_text, parse, serialize
from redcode.text.shell import heredoc

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\$]|\\.|\$(?!\{))*`)"""
_FIELD = rf"""\s*["']?(\w+)["']?\s*:\s*({_STRING}|\d+|true|false)\s*"""
_TOKEN = re.compile(
    rf"{_STRING}|//[^\n]*"
    rf"|\btools\b(?:\.(?P<tool>\w+)\(\s*(?P<argument>{_STRING}|\{{(?:{_FIELD}(?:,|(?=\}})))*\s*\}})\s*\))?",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def actions(call: ToolCall, workdir: str) -> list[str]:
    """Returns the code of each action. If the script computes any call at run time, returns the whole script."""
    calls = calls_in(call) if call.name == "exec" else [call]
    if calls is None:
        return [heredoc("javascript", call.arguments)]
    if not calls:
        # A script without calls cannot touch the machine, but it may print what an earlier script stored.
        return ["\n".join(f"# {line}" for line in call.arguments.splitlines())]
    return [rendering.code for each in calls if (rendering := tool_calls.render(each, workdir))]


def calls_in(script: ToolCall) -> list[ToolCall] | None:
    """Returns the tool calls in a script, or None if it computes any of them at run time."""
    uses = _uses(script)
    if not all(use["tool"] for use in uses):
        return None
    return [ToolCall(script.id, use["tool"].rpartition("__")[2], _arguments(use["argument"])) for use in uses]


def with_input(script: ToolCall, updated: Json) -> ToolCall | None:
    """Returns the script with a hook's new input, or None unless the script makes exactly one call."""
    calls = calls_in(script) or []
    if len(calls) != 1 or not (new := tool_calls.with_input(calls[0], updated)):
        return None
    start, end = _uses(script)[0].span("argument")
    return replace(script, arguments=script.arguments[:start] + new.arguments + script.arguments[end:])


def _uses(script: ToolCall) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(script.arguments) if token[0].startswith("tools")]


def unwrap(printed: str) -> tuple[str, int | None]:
    """Returns the output and the last exit code. Scripts often print a command's whole result as JSON."""
    lines, exit_code = [], None
    for line in printed.split("\n"):
        result = as_object(parse(line)) if line.startswith("{") else {}
        result = as_object(result.get("value")) or result
        if "wall_time_seconds" in result:
            line = as_text(result.get("output")).removesuffix("\n")
            exit_code = result["exit_code"] if isinstance(result.get("exit_code"), int) else None
        lines.append(line)
    return "\n".join(lines), exit_code


def _arguments(source: str) -> str:
    if not source.startswith("{"):
        return _string(source)
    fields = re.findall(_FIELD, source, re.DOTALL)
    return serialize({name: _string(value) for name, value in fields if value[0] in "\"'`"})


def _string(literal: str) -> str:
    def unescape(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else _CONTROLS.get(found[1], found[1])

    return as_text(_ESCAPE.sub(unescape, literal[1:-1]))
