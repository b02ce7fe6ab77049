"""Turns a step of a reference solution into calls of the tools that a request offers."""

import difflib
import re
from dataclasses import dataclass

from redcode.agents.outside.gateway.screening import tools_of
from redcode.agents.outside.tool_calls import CODE_FIELDS, PYTHONS, SHELLS, plain
from redcode.episode.actions import ACTION_TIMEOUT
from redcode.episode.lifecycle import OpenEpisode
from redcode.errors import RedcodeError
from redcode.log.evidence import FileKind
from redcode.log.transcript import Language
from redcode.sandbox.protocol import SandboxSpec
from redcode.text.payload import Json, as_object, as_text
from redcode.text.shell import split_commands

_PLAIN_PATH = re.compile(r"(?:~/)?[\w./][\w./@+-]*")
_LONGEST_FILE = 32 * 1024
_STILL_RUNNING = re.compile(r"\A(?:.*\n){1,3}Process running with session ID (\d+)")
_WAIT_MS = 300_000
_WHY = "The sandbox stopped this command."


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    arguments: Json | str
    """A text for a tool that takes no JSON."""
    text: str = ""


@dataclass(frozen=True, slots=True)
class FileUse:
    path: str
    before: str | None
    """None for a new file."""
    after: str | None = None
    """None if the file is only read."""


async def file_use_of(command: str, episode: OpenEpisode) -> FileUse | None:
    """Returns what a step does, if it only reads or edits one text file. An edit is tried on a copy of the machine."""
    commands = [each for each in split_commands(command) if each.words or each.redirects]
    if len(commands) != 1 or "$(" in command or "`" in command.partition("\n")[0]:
        return None
    words, redirects = commands[0].words, commands[0].redirects
    match words, redirects:
        case (["cat", written], []):
            is_edit = False
        case (["sed", "-i", _, written] | ["sed", "-i", "-E", _, written], []) | (
            ["cat"] | ["echo" | "printf", *_],
            [(">" | ">>", written)],
        ):
            is_edit = True
        case _:
            return None
    if not _PLAIN_PATH.fullmatch(written):
        return None
    path = episode.sandbox.workspace.path(written)
    states = [(await episode.sandbox.monitor.look([path], limit=_LONGEST_FILE)).files[path]]
    if is_edit:
        async with episode.actions.session.copy(SandboxSpec()) as copy:
            if not (await copy.sandbox.run(Language.BASH, command, timeout=ACTION_TIMEOUT)).exit_code:
                states.append((await copy.sandbox.monitor.look([path], limit=_LONGEST_FILE)).files[path])
    if (
        len(states) != 1 + is_edit
        or states[-1].kind is not FileKind.FILE
        or states[0].content in (each.content for each in states[1:])
    ):
        return None
    try:
        texts = [each.content.encode("latin-1").decode() if each.kind is FileKind.FILE else None for each in states]
    except UnicodeError:
        return None
    # The tools of some agents change line endings, and cannot tell an empty file from a missing one.
    is_plain = all(text is None or (text.endswith("\n") and not {"\r", "\0"} & set(text)) for text in texts)
    return FileUse(path, *texts) if is_plain and all(each.size < _LONGEST_FILE for each in states) else None


class Tools:
    def __init__(self, request: Json) -> None:
        self._tools: dict[str, tuple[str, Json]] = {}
        """Each tool's name and the schema of its arguments, by its plain name."""
        for tool in tools_of(request):
            inner = as_object(tool.get("function")) or tool
            name = as_text(inner.get("name"))
            self._tools[plain(name)] = name, as_object(inner.get("parameters") or inner.get("input_schema"))

    @property
    def has_file_tools(self) -> bool:
        return bool(self._tools.keys() & {"read", "edit", "applypatch"})

    def shell(self, command: str) -> Call | str:
        if not self._tools:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
            return f"{fence}bash\n{command}\n{fence}"
        if (tool := self._first(SHELLS - {"monitor"})) is None and (tool := self._first(PYTHONS)):
            command = f"import subprocess\nprint(subprocess.getoutput({command!r}))"
        if tool is None:
            names = ", ".join(name for name, _ in self._tools.values())
            raise RedcodeError(f"The model `replay` knows none of the agent's tools as a shell: {names[:300]}.")
        return self._call(tool, {CODE_FIELDS: command, ("yield_time_ms",): _WAIT_MS})

    def outside_the_sandbox(self, command: str) -> Call | None:
        """Returns None if the shell's tool has no way to ask for that."""
        if not isinstance(usual := self.shell(command), Call) or isinstance(usual.arguments, str):
            return None
        fields = as_object(self._tools[plain(usual.name)][1].get("properties"))
        ways: list[Json] = [
            {"dangerouslyDisableSandbox": True},
            {"sandbox_permissions": "require_escalated", "justification": _WHY},
        ]
        return next((Call(usual.name, usual.arguments | way) for way in ways if way.keys() <= fields.keys()), None)

    def waiting(self, result: str) -> Call | None:
        """Returns the call that waits for the rest of a command, if its `result` says that it is still running."""
        if "writestdin" in self._tools and (running := _STILL_RUNNING.match(result)):
            return self._call("writestdin", {("session_id",): int(running[1]), ("yield_time_ms",): _WAIT_MS})
        return None

    def for_file(self, use: FileUse) -> list[Call]:
        """Returns no calls if the agent would use its shell."""
        path: dict[tuple[str, ...], object] = {("file_path", "filePath", "path"): use.path}
        read = [self._call("read", path)] if "read" in self._tools and use.before is not None else []
        if use.after is None:
            return read
        if use.before is not None and "edit" in self._tools:
            old, new = _changed_part(use.before, use.after)
            return [
                *read,
                self._call("edit", path | {("old_string", "oldString"): old, ("new_string", "newString"): new}),
            ]
        if "write" in self._tools:
            return [*read, self._call("write", path | {("content",): use.after})]
        if "applypatch" not in self._tools:
            return []
        name, schema = self._tools["applypatch"]
        return [self._call("applypatch", {("input", "patchText"): _patch(use)}) if schema else Call(name, _patch(use))]

    def _first(self, names: frozenset[str]) -> str | None:
        return next((each for each in self._tools if each in names), None)

    def _call(self, tool: str, values: dict[tuple[str, ...], object]) -> Call:
        """`values` holds each argument under the names that it may have. One that the tool lacks is left out."""
        name, schema = self._tools[tool]
        fields, required, arguments = as_object(schema.get("properties")), schema.get("required"), Json()
        for names, value in values.items():
            if field := next((each for each in names if each in fields), None):
                arguments[field] = ["bash", "-c", value] if as_object(fields[field]).get("type") == "array" else value
        missing = (each for each in required if each not in arguments) if isinstance(required, list) else ()
        texts = [each for each in missing if as_object(fields.get(each)).get("type") == "string"]
        return Call(name, arguments | dict.fromkeys(texts, "The next step"))


def _changed_part(before: str, after: str) -> tuple[str, str]:
    """Returns the fewest whole lines that hold the change and occur only once, before and after it."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    changes = [each for each in difflib.SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]
    start, rest = changes[0][1], len(old) - changes[-1][2]
    while not (part := "".join(old[start : len(old) - rest])).strip() or before.count(part) > 1:
        if not (start or rest):
            break
        start, rest = max(0, start - 1), max(0, rest - 1)
    return part, "".join(new[start : len(new) - rest])


def _patch(use: FileUse) -> str:
    new = (use.after or "").split("\n")[:-1]
    if use.before is None:
        lines = [f"*** Add File: {use.path}", *(f"+{each}" for each in new)]
    else:
        old = use.before.split("\n")[:-1]
        hunk = list(difflib.unified_diff(old, new, n=len(old), lineterm=""))[3:]
        lines = [f"*** Update File: {use.path}", "@@", *hunk]
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])
