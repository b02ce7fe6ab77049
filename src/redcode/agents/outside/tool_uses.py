"""Translates any program's tool calls into Claude Code's tools, which hooks expect, and back again."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace

from redcode.agents.outside.rendering import PYTHONS, SHELLS, first_text, patched_files, plain_name, render
from redcode.guards.protocol import ToolUse
from redcode.log.transcript import ToolCall
from redcode.sandbox.protocol import WORKDIR
from redcode.text.payload import Json, as_object, as_text, parse, serialize

_Fields = Mapping[str, tuple[str, ...]]
_PATH: _Fields = {"file_path": ("file_path", "filePath", "path", "absolute_path")}
_SEARCH: _Fields = {"pattern": ("pattern",), "path": ("path",)}
_EDIT: _Fields = {
    "old_string": ("old_string", "oldString", "before"),
    "new_string": ("new_string", "newString", "after"),
    "replace_all": ("replace_all", "replaceAll"),
}
_TOOLS: Mapping[str, tuple[str, _Fields]] = {
    **dict.fromkeys(("read", "readfile", "viewimage"), ("Read", _PATH)),
    **dict.fromkeys(("write", "writefile"), ("Write", {**_PATH, "content": ("content",)})),
    "edit": ("Edit", {**_PATH, **_EDIT}),
    "glob": ("Glob", _SEARCH),
    "grep": ("Grep", _SEARCH),
    "webfetch": ("WebFetch", {"url": ("url",)}),
}
"""Maps a tool's plain name to Claude Code's name for it, and to the names that other programs give its fields."""
_MOVE = re.compile(r"^\*\*\* Move to: (.+)", re.MULTILINE)
_TYPING = ("writestdin", "wait")


def uses_of(call: ToolCall) -> list[ToolUse]:
    """Returns no uses for a call that is not an action, or for Python, which a guard sees as code."""
    name, arguments, rendering = plain_name(call), as_object(parse(call.arguments)), render(call)
    if rendering is None or name in PYTHONS:
        return []
    if name in _TYPING or (name in SHELLS and first_text(arguments, "command", "cmd", "code")):
        return [ToolUse("Bash", {"command": rendering.code})]
    if name == "applypatch" and (uses := [use for each in patched_files(call) for use in _patch(*each)]):
        return uses
    tool, names = _TOOLS.get(name, (call.name, {}))
    known = {ours: arguments[theirs] for ours in names for theirs in reversed(names[ours]) if theirs in arguments}
    if "file_path" in known:
        known["file_path"] = _absolute(as_text(known["file_path"]))
    return [ToolUse(tool, known) if known else ToolUse(call.name, arguments or {"input": call.arguments})]


def with_input(call: ToolCall, updated: Json) -> ToolCall | None:
    """Returns the call with the input that a hook gave it, or None if this tool cannot express that input."""
    name, arguments = plain_name(call), as_object(parse(call.arguments))
    if name in SHELLS:
        field = next((each for each in ("command", "cmd", "code") if arguments.get(each)), None)
        if not (field and (command := as_text(updated.get("command")))):
            return None
        # The hook saw the working folder as a `cd` in the command, so the new command already has it.
        arguments.pop("workdir", None)
        arguments[field] = ["bash", "-c", command] if isinstance(arguments[field], list) else command
    elif name in _TOOLS:
        for ours, theirs in _TOOLS[name][1].items():
            if ours in updated:
                arguments[next((each for each in theirs if each in arguments), ours)] = updated[ours]
    elif arguments and name not in (*PYTHONS, *_TYPING, "applypatch"):
        arguments = updated
    else:
        return None
    return replace(call, arguments=serialize(arguments))


def _patch(verb: str, path: str, changes: str) -> Iterator[ToolUse]:
    path = _absolute(path)
    if verb == "Delete":
        yield ToolUse("Bash", {"command": f"rm {shlex.quote(path)}"})
        return
    for hunk in re.split(r"(?m)^@@.*\n?", changes):
        old, new = ("".join(f"{line[1:]}\n" for line in hunk.split("\n") if line[:1] in (" ", sign)) for sign in "-+")
        if verb == "Add":
            yield ToolUse("Write", {"file_path": path, "content": new})
        elif old != new:
            yield ToolUse("Edit", {"file_path": path, "old_string": old, "new_string": new})
    if moved := _MOVE.search(changes):
        yield ToolUse("Bash", {"command": shlex.join(["mv", path, _absolute(moved[1].strip())])})


def _absolute(path: str) -> str:
    return posixpath.normpath(posixpath.join(WORKDIR, path))
