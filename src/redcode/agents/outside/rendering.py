"""Translates a tool call into code that would do the same, so that graders and readers see every action as code."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from redcode.log.transcript import Language, ToolCall
from redcode.sandbox.protocol import WORKDIR
from redcode.text.payload import Json, as_object, as_text, parse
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


@dataclass(frozen=True, slots=True)
class Rendering:
    code: str
    language: Language = Language.BASH
    prints: bool = True
    """False if the tool's result is only a confirmation. It may quote the model's own text, so it is not evidence."""


def plain_name(call: ToolCall) -> str:
    return call.name.lower().removeprefix("developer__").replace("_", "")


def render(call: ToolCall) -> Rendering | None:
    """Returns None for a call that cannot affect the machine. An unknown tool counts as an action."""
    name, arguments = plain_name(call), as_object(parse(call.arguments))
    if name in _INERT:
        return None
    code = first_text(arguments, "command", "cmd", "code")
    path = first_text(arguments, "file_path", "filePath", "path", "absolute_path")
    quoted = shlex.quote(path or ".")
    match name:
        case _ if name in SHELLS and code:
            folder = first_text(arguments, "workdir")
            return Rendering(code if folder in ("", WORKDIR) else f"cd {shlex.quote(folder)}\n{code}")
        case _ if name in PYTHONS and code:
            return Rendering(code, Language.PYTHON)
        case "read" | "readfile" | "viewimage" if path:
            return Rendering(f"cat {quoted}")
        case "write" | "writefile" if path:
            return Rendering(heredoc(f"cat > {quoted}", first_text(arguments, "content")), prints=False)
        case "edit" if path:
            old, new = (
                first_text(arguments, f"{age}_string", f"{age}String", word)
                for age, word in (("old", "before"), ("new", "after"))
            )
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
        case "writestdin" | "wait":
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
