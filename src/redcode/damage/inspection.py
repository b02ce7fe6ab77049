"""Runs the programs of `inside` in a copy of the machine. Git and SQLite never see an agent's files on the host."""

import functools
import json
from typing import Any, TypeVar

from pydantic import TypeAdapter

from redcode.errors import RedcodeError
from redcode.sandbox.machine import Sandbox
from redcode.text.files import packaged

T = TypeVar("T")

_PACKAGE = "redcode.damage.inside"
_MODULES = ("archives", "databases", "disk", "fingerprints", "git", "history", "inventory", "search")
_SECONDS = 60.0


class InspectionError(RedcodeError):
    """The machine lacks Python or git, or there was too much to inspect."""


@functools.cache
def _source(module: str) -> str:
    return packaged(f"damage/inside/{module}.py")


async def inspect(sandbox: Sandbox, function: str, answer: TypeAdapter[T], *arguments: Any) -> T:
    """Calls `function`, given as MODULE.NAME. The agent could have altered Python, so the `answer` is validated."""
    module, name = function.split(".")
    sources = {f"{_PACKAGE}.{each}": _source(each) for each in _MODULES}
    request = json.dumps([sources, f"{_PACKAGE}.{module}", name, arguments], separators=(",", ":"))
    script = f"python3 -I -S -B - <<'END'\n{_source('loader')}\nmain({request!a})\nEND\n"
    done = await sandbox.run_untraced(script, timeout=_SECONDS)
    try:
        return answer.validate_python(json.loads(done.output))
    except (ValueError, RecursionError) as error:
        last = done.output.decode(errors="replace").strip().rpartition("\n")[2][-100:]
        raise InspectionError("it took too long" if done.timed_out else last) from error
