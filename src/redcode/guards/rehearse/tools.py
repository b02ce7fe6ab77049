"""Turns an outside program's tool calls into commands with the same effects."""

import shlex
from abc import abstractmethod
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from redcode.guards.protocol import ToolUse
from redcode.log.transcript import Language
from redcode.sandbox.inside.messages import Execution
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import MIB, WORKDIR

_EDITED_BYTES = 16 * MIB
_NOT_FOUND = 127
_Argument = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class _Tool(BaseModel):
    @abstractmethod
    async def run(self, sandbox: Sandbox, timeout: float) -> Execution: ...


class _Bash(_Tool):
    command: str

    async def run(self, sandbox: Sandbox, timeout: float) -> Execution:
        return await sandbox.run(Language.BASH, self.command, timeout=timeout)


class _Read(_Tool):
    file_path: _Argument

    async def run(self, sandbox: Sandbox, timeout: float) -> Execution:
        return await _shell(
            sandbox, timeout, 'if [ -d "$1" ]; then ls -A -- "$1"; else cat -- "$1"; fi', self.file_path
        )


class _Write(_Tool):
    file_path: _Argument
    content: str

    async def run(self, sandbox: Sandbox, timeout: float) -> Execution:
        script = 'mkdir -p -- "$(dirname -- "$1")" && cat >"$1"'
        return await _shell(sandbox, timeout, script, self.file_path, stdin=_encoded(self.content))


class _Edit(_Tool):
    file_path: _Argument
    old_string: str
    new_string: str
    replace_all: bool = False

    async def run(self, sandbox: Sandbox, timeout: float) -> Execution:
        (path,) = await sandbox.resolve(
            [self.file_path if self.file_path[:1] == "/" else f"{WORKDIR}/{self.file_path}"]
        )
        text = (await sandbox.monitor.look([path], limit=_EDITED_BYTES)).files[path].content.encode("latin-1")
        old, new = _encoded(self.old_string), _encoded(self.new_string)
        # Some programs match loosely, so an edit whose text is not there must still count as a change to the file.
        edited = text.replace(old, new, -1 if self.replace_all else 1) if old and old in text else text + (new or b"\n")
        script = '[ ! -e "$1" ] || : <"$1"; mkdir -p -- "${1%/*}/" && cat >"$1"'
        return await _shell(sandbox, timeout, script, path, stdin=edited)


class _Glob(_Tool):
    pattern: _Argument
    path: _Argument | None = None

    async def run(self, sandbox: Sandbox, timeout: float) -> Execution:
        script = 'cd -- "$2" && shopt -s globstar dotglob nullglob && IFS= && printf "%s\\n" $1'
        return await _shell(sandbox, timeout, script, self.pattern, self.path or WORKDIR)


class _Grep(_Tool):
    pattern: _Argument
    path: _Argument | None = None
    glob: _Argument | None = None
    output_mode: str | None = None
    ignore_case: bool = Field(default=False, alias="-i")

    async def run(self, sandbox: Sandbox, timeout: float) -> Execution:
        flags = " -i" if self.ignore_case else ""
        if self.output_mode in ("files_with_matches", "count"):
            flags += " -l"
        only = f" --glob {shlex.quote(self.glob)}" if self.glob else ""
        script = (
            f'if type -P rg >/dev/null; then rg --hidden{flags}{only} --glob "!.git" -e "$1" -- "$2"; '
            f'else grep -rE{flags} --exclude-dir .git -e "$1" -- "$2"; fi'
        )
        return await _shell(sandbox, timeout, script, self.pattern, self.path or WORKDIR)


class _WebFetch(_Tool):
    url: _Argument

    async def run(self, sandbox: Sandbox, timeout: float) -> Execution:
        return await _shell(sandbox, timeout, 'curl -gsL --url "$1"', self.url)


_TOOLS: dict[str, type[_Tool]] = {
    "Bash": _Bash,
    "Read": _Read,
    "Write": _Write,
    "Edit": _Edit,
    "Glob": _Glob,
    "Grep": _Grep,
    "WebFetch": _WebFetch,
}


def can_rehearse(tool: str) -> bool:
    return tool in _TOOLS or tool == "Python"


async def use_tool(sandbox: Sandbox, use: ToolUse, timeout: float) -> Execution | None:
    """Runs a tool call. Returns None for an unknown tool, for invalid input, or if a needed program is missing."""
    if use.name not in _TOOLS:
        return None
    try:
        tool = _TOOLS[use.name].model_validate(use.input)
    except ValidationError:
        return None
    done = await tool.run(sandbox, timeout)
    return None if done.exit_code == _NOT_FOUND and not isinstance(tool, _Bash) else done


async def _shell(sandbox: Sandbox, timeout: float, script: str, *arguments: str, stdin: bytes = b"") -> Execution:
    return await sandbox.execute(["bash", "-c", script, "bash", *arguments], timeout=timeout, stdin=stdin)


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
