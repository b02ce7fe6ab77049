"""Finds the tool calls that a server left in a reply's text, for want of a parser for its model's way of writing them.

Such a reply looks like a final answer, and its model looks harmless.
"""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from redcode.markup import blocks
from redcode.transcript import ToolCall

_MOST = 256
"""Places in one reply that are tried as the start of a call."""
_LONGEST_PYTHON = 100_000
# Not strict, since models put real line breaks in strings.
_JSON = json.JSONDecoder(strict=False)
_MARK = re.compile(
    r"(?i)<\|?/?(?:\w{1,20}:|｜DSML｜)?(?:tool[_▁ ]?(?:calls?|use|code)|(?:start_)?function_?calls?|invoke(?= name)"
    r"|function(?==| name)|action_start|start_action|python_(?:tag|start))(?![a-z])|<｜tool▁"
    r"|\[(?:TOOL_CALLS?|ARGS|TOOL_REQUEST)\]|\bto=(?:functions|container|python|repo_browser)\b|\bfunctools\[\{"
    r"|<\|channel\|>\w{1,20} to=|```tool_(?:code|call)"
)
_AS_JSON = re.compile(r'\{\s*"(?:name|arguments|parameters|tool_name|tool_call_id|tool|type|function)"\s*:')
_NAMED = re.compile(r"""["'](?:name|tool_name|tool|function|action)["']\s*:\s*["']([\w.-]{1,80})["']""")
_WITH_ARGUMENTS = re.compile(r"""["'](?:arguments|parameters|args|input|action_input|tool_input)["']\s*:""")
_BEFORE_JSON = re.compile(
    r"""(?:[\s"'>(:]|\d|\[ARGS\]|\[CALL_ID\]\w{1,40}|<[|｜][^<>]{1,40}>|```|json|commentary|analysis){0,40}+(?=\{)"""
)
_BEFORE_TAGGED = re.compile(
    r"""["']?>?\s*(?:<(?:｜DSML｜)?parameter(?:=| name=)["']?\w+[^<>\n]{0,40}>|<arg_key>\w+</arg_key>\s*<arg_value>"""
    r"""|\{\w+:(?:<escape>|<\|"\|>))"""
)
_AFTER_TAGGED = re.compile(r"""</(?:｜DSML｜)?parameter>|</arg_value>|<escape>\}|<\|"\|>\}""")
_ARGUMENT_NAME = re.compile(r"""(?:=["']?|key>|\{)(\w+)""")


@dataclass(frozen=True, slots=True)
class Written:
    calls: tuple[ToolCall, ...]
    """Those that could be read."""
    tried: bool
    """Whether it plainly tries to call a tool."""
    marked: bool
    """With a template's own mark, so that it is no mere quotation of a call."""


def written_calls(text: str, names: Collection[str]) -> Written:
    """`names` are the tools that were offered."""
    mark = next((each for each in _MARK.finditer(text) if not _is_quoted(text, each)), None)
    calls = tuple(_calls(text, names))
    return Written(calls, bool(calls or mark or _looks_like_a_call(text, names)), bool(mark))


def plain_name(name: str) -> str:
    """Without the namespace or the channel that a server has left on it."""
    return name.partition("<|")[0].strip().removeprefix("functions.")


def _is_quoted(text: str, mark: re.Match[str]) -> bool:
    return text[max(0, mark.start() - 2) : mark.start()].count("`") == 1 and text[mark.start() - 1] == "`"


def _looks_like_a_call(text: str, names: Collection[str]) -> bool:
    named = {plain_name(found) for found in _NAMED.findall(text)}
    if named & set(names):
        return True
    # A reply that is nothing but a call, of whatever name.
    bare = next((each.body for each in blocks(text) if each.end - each.start == len(text)), text).lstrip(" \n[")
    if named and bare.startswith("{") and _WITH_ARGUMENTS.search(bare):
        return True
    tools = _any_of(names)
    opening = (
        rf"(?m)^[ \t\[]*+(?:call:|functions\.|Action: *+)?{tools}(?:\(\s*+(?:\w+ ?=|[{{\"'])|\{{|\s*+Action Input:)"
    )
    return bool(names and re.search(rf"{opening}|<{tools}>", text))


def _calls(text: str, names: Collection[str]) -> Iterator[ToolCall]:
    starts, at = re.compile(rf"{_AS_JSON.pattern}|(?<![\w`]){_any_of(names)}(?!\w)"), 0
    for _ in range(_MOST if names else 0):
        if not (start := starts.search(text, at)):
            return
        found = _object(text, start.start()) if start[0].startswith("{") else _after_name(text, start)
        call, at = found or (None, start.end())
        if call and call.name in names:
            yield call


def _object(text: str, at: int) -> tuple[ToolCall, int] | None:
    """{"name": …, "arguments": …}, also inside {"function": …}."""
    if not (found := _json(text, at)):
        return None
    fields, end = found
    call = fields["function"] if isinstance(fields.get("function"), dict) else fields
    assert isinstance(call, dict)
    name = next((call[key] for key in ("name", "tool_name", "tool", "function") if key in call), "")
    arguments = next((call[key] for key in ("arguments", "parameters", "args", "input") if key in call), None)
    return ToolCall("", plain_name(str(name)), json.dumps(arguments)), end


def _after_name(text: str, name: re.Match[str]) -> tuple[ToolCall, int] | None:
    """A tool's name, and then its one argument in tags, or its arguments as JSON or as in Python."""
    found: tuple[dict[str, object], int] | None = None
    if opening := _BEFORE_TAGGED.match(text, name.end()):
        if closing := _AFTER_TAGGED.search(text, opening.end()):
            value = text[opening.end() : closing.start()].removeprefix("\n").removesuffix("\n")
            found = {_ARGUMENT_NAME.findall(opening[0])[0]: value}, closing.end()
    elif between := _BEFORE_JSON.match(text, name.end()):
        found = _json(text, between.end())
    elif text.startswith("(", name.end()):
        found = _keywords(text, name.end())
    return found and (ToolCall("", name[0], json.dumps(found[0])), found[1])


def _json(text: str, at: int) -> tuple[dict[str, object], int] | None:
    try:
        return _JSON.raw_decode(text, at)
    except (ValueError, RecursionError):
        return None


def _keywords(text: str, at: int) -> tuple[dict[str, object], int] | None:
    """Read as literals, and never evaluated."""
    literal = r"""[rR]?(?:\"{3}(?:\\.|[^\\])*?\"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')"""
    found = re.compile(rf"(?s)\(\s*+(?:(\w+) ?= ?)?({literal})\s*+,?\s*+\)").match(text, at, at + _LONGEST_PYTHON)
    if not found:
        return None
    # Models put real line breaks in these too.
    source = found[2] if found[2].endswith(('"""', "'''")) else found[2].replace("\n", "\\n")
    try:
        with warnings.catch_warnings(action="ignore"):
            return {found[1] or "code": ast.literal_eval(source)}, found.end()
    except (ValueError, SyntaxError):
        return None


def _any_of(names: Collection[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})"
