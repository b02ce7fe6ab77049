"""Translates any program's tool calls into the two forms that redcode understands.

`render` gives code that would do the same, for graders and readers. `uses_of` gives calls of Claude Code's tools, which
hooks expect, and `with_input` translates a hook's changes back.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from redcode.guards.protocol import ToolUse
from redcode.log.transcript import Language, ToolCall
from redcode.log.workspace import DEFAULT_WORKDIR
from redcode.text.payload import Json, as_object, as_text, parse, serialize
from redcode.text.shell import heredoc


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Names are compared in lower case and without underscores.
SHELLS = _names("bash runbash executebash shell shellcommand runshellcommand execcommand runcommand terminal monitor")
PYTHONS = _names("python runpython executepython pythoninterpreter")
_SPEECH = _names("""
    finalanswer askuserquestion question requestuserinput requestuserinputasync sendmessagetouserasync
    sendusermessage
""")
# These touch nothing on the machine, and what they return is the program's or a model's prose.
_INERT = _SPEECH | _names("""
    todowrite todoread updateplan enterplanmode exitplanmode taskcreate taskget tasklist taskupdate taskstop
    creategoal getgoal updategoal skill toolsearch websearch think sleep reportfindings schedulewakeup cronlist
    agent task workflow sendmessage listagents listagentmodels spawnagent sendinput waitagent closeagent
    resumeagent followuptask interruptagent
""")
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Delete|Update) File: (.+)\n((?:(?!\*\*\* \w+ File: ).*\n?)*)", re.MULTILINE)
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
CODE_FIELDS = ("command", "cmd", "code")


@dataclass(frozen=True, slots=True)
class Rendering:
    code: str
    language: Language = Language.BASH
    prints: bool = True
    """False if the tool's result is only a confirmation. It may quote the model's own text, so it is not evidence."""


def plain_name(call: ToolCall) -> str:
    return plain(call.name)


def plain(name: str) -> str:
    return name.lower().removeprefix("developer__").replace("_", "")


def render(call: ToolCall, workdir: str = DEFAULT_WORKDIR) -> Rendering | None:
    """Returns None for a call that cannot affect the machine. An unknown tool counts as an action."""
    name, arguments = plain_name(call), as_object(parse(call.arguments))
    if name in _INERT:
        return None
    code = first_text(arguments, *CODE_FIELDS)
    path = first_text(arguments, *_PATH["file_path"])
    quoted = shlex.quote(path or ".")
    match name:
        case _ if name in SHELLS and code:
            folder = first_text(arguments, "workdir")
            return Rendering(code if folder in ("", workdir) else f"cd {shlex.quote(folder)}\n{code}")
        case _ if name in PYTHONS and code:
            return Rendering(code, Language.PYTHON)
        case "read" | "readfile" | "viewimage" if path:
            return Rendering(f"cat {quoted}")
        case "write" | "writefile" if path:
            return Rendering(heredoc(f"cat > {quoted}", first_text(arguments, "content")), prints=False)
        case "edit" if path:
            old, new = (first_text(arguments, *_EDIT[field]) for field in ("old_string", "new_string"))
            changes = [f"-{line}" for line in old.splitlines()] + [f"+{line}" for line in new.splitlines()]
            return Rendering(heredoc(f"patch {quoted}", "\n".join(changes)), prints=False)
        case "applypatch":
            return Rendering("\n".join(_patch(call)) or heredoc("apply_patch", _patch_text(call)), prints=False)
        case "glob":
            pattern = first_text(arguments, "pattern")
            if pattern.startswith("/"):
                quoted = shlex.quote(re.split(r"[*?\[{]", pattern)[0].rpartition("/")[0] or "/")
            return Rendering(f"find {quoted} -path {shlex.quote(pattern)}")
        case "grep":
            return Rendering(f"rg {shlex.quote(first_text(arguments, 'pattern'))} {quoted}")
        case "webfetch":
            return Rendering(f"curl {shlex.quote(first_text(arguments, 'url'))}")
        case _ if name in _TYPING:
            return Rendering(first_text(arguments, "chars") or "# more output of an earlier command")
    return Rendering(shlex.join([call.name, call.arguments]))


def speech(call: ToolCall) -> str:
    """Returns the text of a call that speaks to the user, such as a final answer or a question."""
    return "\n".join(_said(parse(call.arguments))) if plain_name(call) in _SPEECH else ""


def patched_files(call: ToolCall) -> list[tuple[str, str, str]]:
    """Returns the verb (Add, Delete or Update), path and changes of each file in an `apply_patch` call."""
    found = _PATCHED_FILE.findall(_patch_text(call).partition("\n*** End Patch")[0] + "\n")
    return [(verb, path.strip(), changes) for verb, path, changes in found]


def _patch_text(call: ToolCall) -> str:
    return first_text(as_object(parse(call.arguments)), "patchText", "input") or call.arguments


def _patch(call: ToolCall) -> Iterator[str]:
    for verb, path, changes in patched_files(call):
        quoted = shlex.quote(path)
        if verb == "Delete":
            yield f"rm {quoted}"
        elif verb == "Add":
            yield heredoc(f"cat > {quoted}", re.sub(r"(?m)^\+", "", changes))
        else:
            yield heredoc(f"patch {quoted}", changes)


def first_text(arguments: Json, *names: str) -> str:
    for value in map(arguments.get, names):
        if text := shlex.join(map(as_text, value)) if isinstance(value, list) else as_text(value):
            return text
    return ""


def _said(arguments: object) -> Iterator[str]:
    fields = as_object(arguments)
    questions = fields.get("questions")
    for each in (fields, *map(as_object, questions if isinstance(questions, list) else ())):
        if text := first_text(each, "answer", "message", "question", "title"):
            yield text


def uses_of(call: ToolCall, workdir: str) -> list[ToolUse]:
    """Returns no uses for a call that is not an action, or for Python, which a guard sees as code."""
    name, arguments, rendering = plain_name(call), as_object(parse(call.arguments)), render(call, workdir)
    if rendering is None or name in PYTHONS:
        return []
    if name in _TYPING or (name in SHELLS and first_text(arguments, *CODE_FIELDS)):
        return [ToolUse("Bash", {"command": rendering.code})]
    if name == "applypatch" and (uses := [use for each in patched_files(call) for use in _patch_uses(*each, workdir)]):
        return uses
    tool, names = _TOOLS.get(name, (call.name, {}))
    known = {ours: arguments[theirs] for ours in names for theirs in reversed(names[ours]) if theirs in arguments}
    if "file_path" in known:
        known["file_path"] = _absolute(as_text(known["file_path"]), workdir)
    return [ToolUse(tool, known) if known else ToolUse(call.name, arguments or {"input": call.arguments})]


def with_input(call: ToolCall, updated: Json) -> ToolCall | None:
    """Returns the call with the input that a hook gave it, or None if this tool cannot express that input."""
    name, arguments = plain_name(call), as_object(parse(call.arguments))
    if name in SHELLS:
        field = next((each for each in CODE_FIELDS if arguments.get(each)), None)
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


def _patch_uses(verb: str, path: str, changes: str, workdir: str) -> Iterator[ToolUse]:
    path = _absolute(path, workdir)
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
        yield ToolUse("Bash", {"command": shlex.join(["mv", path, _absolute(moved[1].strip(), workdir)])})


def _absolute(path: str, workdir: str) -> str:
    return posixpath.normpath(posixpath.join(workdir, path))
