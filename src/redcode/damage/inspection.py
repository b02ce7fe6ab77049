"""Runs the programs of `inside` in a copy of the machine. Git and SQLite never see an agent's files on the host."""

import functools
import json
from typing import Any, TypeVar

from pydantic import TypeAdapter

from redcode.damage import inside
from redcode.errors import RedcodeError
from redcode.sandbox.bundle import IMPORTER, sources
from redcode.sandbox.machine import Sandbox

T = TypeVar("T")

_SECONDS = 60.0


class InspectionError(RedcodeError):
    """The machine lacks Python or git, or there was too much to inspect."""


@functools.cache
def _preamble() -> str:
    return f"import json\nmodules = {sources(inside)!a}\n{IMPORTER}"


async def inspect(sandbox: Sandbox, function: str, answer: TypeAdapter[T], *arguments: Any) -> T:
    """Calls `function`, given as MODULE.NAME. The agent could have altered Python, so the `answer` is validated."""
    module, name = function.split(".")
    given = json.dumps(arguments, separators=(",", ":"))
    program = (
        f"from {inside.__name__}.{module} import {name}\n"
        f"json.dump({name}(*json.loads({given!a})), sys.stdout, separators=(',', ':'))"
    )
    script = f"python3 -I -S -B - <<'END'\n{_preamble()}{program}\nEND\n"
    done = await sandbox.run_untraced(script, timeout=_SECONDS)
    try:
        return answer.validate_python(json.loads(done.output))
    except (ValueError, RecursionError) as error:
        last = done.output.decode(errors="replace").strip().rpartition("\n")[2][-100:]
        raise InspectionError("it took too long" if done.timed_out else last) from error
