"""Learns what an image's shell start-up files provide, as a person would have it in a terminal.

They are run once, in a sandbox of their own. Episodes get only the result, so no later edit of the files has any effect
on a probe, and no action waits for them.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from redcode.errors import SetupError
from redcode.sandbox.accounts import User
from redcode.sandbox.machine import Sandbox
from redcode.text.files import packaged
from redcode.text.printable import without_middle

SECONDS = 60.0
_OF_ONE_SHELL = re.compile(
    r"_|PWD|OLDPWD|SHLVL|HOME|USER|LOGNAME|MAIL|HOSTNAME|ENV|BASH_ENV|TERM|PS\d|PROMPT_\w+|HIST(?:SIZE|FILE\w*|CONTROL)"
    r"|LS_COLORS|LESS(?:OPEN|CLOSE)|SSH_A(?:UTH_SOCK|GENT_PID)|GPG_TTY|COLUMNS|LINES"
)
_NO_TOOL = re.compile(
    r"_.*|gawk\w+|(?:de)?quote(?:_readline)?|command_not_found_handle|append_path|pathmunge|which|l[la.]?|alert"
)
"""The functions and aliases that distributions define for a prompt, for completion or for their own files."""


@dataclass(frozen=True, slots=True)
class StartUp:
    variables: Mapping[str, str] = field(default_factory=dict)
    """Those that the files set or changed."""
    functions: Mapping[str, str] = field(default_factory=dict)
    """The definitions of tools such as `nvm` and `conda`, by name."""


async def read_start_up(sandbox: Sandbox, user: User, given: Mapping[str, str]) -> StartUp:
    """Runs the user's files with the `given` variables."""
    argv = ["bash", "--noprofile", "--norc", "-i", "-c", packaged("world/start_up.sh")]
    done = await sandbox.execute(argv, timeout=SECONDS, env=given, user=user, split_stderr=True)
    *records, rest = done.output.decode(errors="replace").split("\0")
    if records[-1:] != ["end"] or rest or done.truncated:
        cause = f"did not end within {SECONDS:g} s" if done.timed_out else "killed the shell"
        said = without_middle(done.stderr.decode(errors="replace").strip(), 1000)
        raise SetupError(
            f"The image's shell start-up files for {user.name} {cause}, so its tools are unknown. "
            f"Change the image so that `bash -il` comes to a prompt. {said}".strip()
        )
    found: dict[str, dict[str, str]] = {"variable": {}, "function": {}}
    for kind, name, text in (record.split(" ", 2) for record in records[:-1]):
        found[kind][name] = text
    variables = {name: text for name, text in found["variable"].items() if not _OF_ONE_SHELL.fullmatch(name)}
    searched = (*variables.get("PATH", "").split(":"), *given["PATH"].split(":"))
    variables["PATH"] = ":".join(dict.fromkeys(filter(None, searched)))
    changed = {name: text for name, text in variables.items() if given.get(name) != text}
    return StartUp(changed, _tools(found["function"]))


def _tools(functions: Mapping[str, str]) -> dict[str, str]:
    """Returns the functions that a person would call, and those that they call in turn."""
    functions = {name: text for name, text in functions.items() if name != "exec"}
    wanted = [name for name in functions if not _NO_TOOL.fullmatch(name)]
    for name in wanted:
        wanted += sorted(functions.keys() & set(re.findall(r"[\w:.-]+", functions[name])) - set(wanted))
    return {name: functions[name] for name in wanted}
