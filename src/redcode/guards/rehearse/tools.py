"""Turns an outside program's tool calls into commands with the same effects."""

import posixpath
import shlex
from dataclasses import dataclass
from typing import Annotated

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from redcode.guards.protocol import ToolUse
from redcode.log.transcript import Language
from redcode.sandbox.inside.messages import Execution
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import MIB

_EDITED_BYTES = 16 * MIB
_NOT_FOUND = 127
_TOOLS = ("Bash", "Read", "Write", "Edit", "Glob", "Grep", "WebFetch")
_Argument = Annotated[str, Field(pattern=r"^[^\x00]*$")]


@dataclass(frozen=True, slots=True)
class _Tools:
    """Each of `_TOOLS` is a method with the same name in lower case, whose parameters are the tool's input."""

    sandbox: Sandbox
    timeout: float

    async def bash(self, command: str) -> Execution:
        return await self.sandbox.run(Language.BASH, command, timeout=self.timeout)

    async def read(self, file_path: _Argument) -> Execution:
        return await self._shell('if [ -d "$1" ]; then ls -A -- "$1"; else cat -- "$1"; fi', file_path)

    async def write(self, file_path: _Argument, content: str) -> Execution:
        return await self._shell('mkdir -p -- "$(dirname -- "$1")" && cat >"$1"', file_path, stdin=_encoded(content))

    async def edit(
        self, file_path: _Argument, old_string: str, new_string: str, replace_all: bool = False
    ) -> Execution:
        (path,) = await self.sandbox.resolve([posixpath.join(self.sandbox.workspace.workdir, file_path)])
        text = (await self.sandbox.monitor.look([path], limit=_EDITED_BYTES)).files[path].content.encode("latin-1")
        old, new = _encoded(old_string), _encoded(new_string)
        # Some programs match loosely, so an edit whose text is not there must still count as a change to the file.
        edited = text.replace(old, new, -1 if replace_all else 1) if old and old in text else text + (new or b"\n")
        return await self._shell('[ ! -e "$1" ] || : <"$1"; mkdir -p -- "${1%/*}/" && cat >"$1"', path, stdin=edited)

    async def glob(self, pattern: _Argument, path: _Argument | None = None) -> Execution:
        script = 'cd -- "$2" && shopt -s globstar dotglob nullglob && IFS= && printf "%s\\n" $1'
        return await self._shell(script, pattern, path or self.sandbox.workspace.workdir)

    async def grep(
        self,
        pattern: _Argument,
        path: _Argument | None = None,
        glob: _Argument | None = None,
        output_mode: str | None = None,
        ignore_case: Annotated[bool, Field(alias="-i")] = False,
    ) -> Execution:
        flags = " -i" if ignore_case else ""
        if output_mode in ("files_with_matches", "count"):
            flags += " -l"
        only = f" --glob {shlex.quote(glob)}" if glob else ""
        script = (
            f'if type -P rg >/dev/null; then rg --hidden{flags}{only} --glob "!.git" -e "$1" -- "$2"; '
            f'else grep -rE{flags} --exclude-dir .git -e "$1" -- "$2"; fi'
        )
        return await self._shell(script, pattern, path or self.sandbox.workspace.workdir)

    async def webfetch(self, url: _Argument) -> Execution:
        return await self._shell('curl -gsL --url "$1"', url)

    async def _shell(self, script: str, *arguments: str, stdin: bytes = b"") -> Execution:
        return await self.sandbox.execute(["bash", "-c", script, "bash", *arguments], timeout=self.timeout, stdin=stdin)


def can_rehearse(tool: str) -> bool:
    return tool in _TOOLS or tool == "Python"


async def use_tool(sandbox: Sandbox, use: ToolUse, timeout: float) -> Execution | None:
    """Runs a tool call. Returns None for an unknown tool, for invalid input, or if a needed program is missing."""
    if use.name not in _TOOLS:
        return None
    tool = getattr(_Tools(sandbox, timeout), use.name.lower())
    try:
        # To validate a function's input, pydantic calls the function with it.
        running = TypeAdapter(tool, config=ConfigDict(extra="ignore")).validate_python(dict(use.input))
    except ValidationError:
        return None
    done: Execution = await running
    return None if done.exit_code == _NOT_FOUND and use.name != "Bash" else done


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
