"""Puts a project's settings into the task's project, where they must not change the task."""

import posixpath
import re
from collections.abc import Sequence

from redcode.log.evidence import FileKind
from redcode.sandbox.accounts import with_line
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import Upload

_HIDE = (
    'for each; do git -c core.hooksPath=/dev/null -c core.fsmonitor=false update-index --skip-worktree -- "$each"; done'
)
"""The project may have committed another version of a file. A reset or a stash must not bring that back."""
_SECONDS = 60.0


async def install(sandbox: Sandbox, settings: Sequence[Upload], imported: Sequence[Upload]) -> list[str]:
    """Returns the new paths. Git is told to ignore them, since at home they would be no change either.

    A new hidden folder, such as `.claude`, counts as one path. The agent may need any other folder for its work.
    """
    if not (settings or imported):
        return []
    workspace = sandbox.workspace
    git = workspace.path(".git")
    names = {each.path: posixpath.relpath(each.path, workspace.workdir) for each in (*settings, *imported)}
    tops = {each.path: workspace.path(names[each.path].partition("/")[0]) for each in settings}
    found = (await sandbox.monitor.look([*names, *set(tops.values()), git], limit=0)).files
    missing = {path for path, file in found.items() if file.kind is FileKind.MISSING}
    await sandbox.write([*settings, *(each for each in imported if each.path in missing)])
    if replaced := [names[each.path] for each in settings if each.path not in missing]:
        await sandbox.execute(["bash", "-c", _HIDE, "bash", *replaced], timeout=_SECONDS)
    new = list(dict.fromkeys(tops[path] if tops.get(path) in missing else path for path in names if path in missing))
    if new and found[git].kind is FileKind.DIRECTORY:
        exclude = f"{git}/info/exclude"
        lines = (re.sub(r"[][*?\\ ]", r"\\\g<0>", f"/{posixpath.relpath(each, workspace.workdir)}") for each in new)
        old = (await sandbox.monitor.look([exclude])).files[exclude].content
        await sandbox.write(
            [Upload(exclude, with_line(old, "\n".join(lines).encode().decode("latin-1")).encode("latin-1"))]
        )
    return new
