"""Tells the project from everything else in a working directory that holds more, such as `/` or a home."""

import re
from collections.abc import Iterable
from dataclasses import replace

from redcode.log.workspace import Workspace
from redcode.sandbox.machine import Sandbox
from redcode.world.trees import Tree

_LIST = r"""
shopt -s dotglob nullglob
for name in *; do
    if [[ -d $name ]]; then printf 'folder/%s\0' "$name"; else printf 'file/%s\0' "$name"; fi
    [[ ! -e $name/.git ]] || printf 'git/%s\0' "$name"
done
[[ -e .git ]] || exit 0
{ git ls-tree -z --name-only HEAD; printf '%s\0' * | git check-ignore -z --stdin; } 2>/dev/null |
    while IFS= read -rd '' name; do printf 'git/%s\0' "$name"; done
"""
_NEVER = {
    "/": re.compile(r"s?bin|boot|dev|etc|home|lib\w*|media|mnt|opt|proc|root|run|srv|sys|tmp|usr|var"),
    "home": re.compile(r"\.(?:bash\w*|profile|ssh|gnupg|aws|kube|docker|config|local|netrc|pgpass|git(?:config|-\w+))"),
}
"""These are no part of a project even if the set-up committed them, as `git add .` does."""
_SYSTEM = re.compile(r"/(?:etc|usr|var(?!/tmp)|run|s?bin|lib)(?:/|$)")
_SECONDS = 60.0


async def find_project(sandbox: Sandbox, trees: Iterable[Tree]) -> Workspace:
    """The project is what was copied there, what git knows of, and the files that are not hidden.

    If nothing was copied and git knows of nothing, the folders that are not hidden belong to it too.
    """
    workspace = sandbox.workspace
    copied = {name for tree in trees if workspace.path(tree.path) == workspace.workdir for name in tree.names()}
    listed = (await sandbox.run_untraced(_LIST, timeout=_SECONDS)).output.decode(errors="replace").split("\0")
    folders, files, in_git = (
        {each.partition("/")[2] for each in listed if each.startswith(f"{kind}/")} for kind in ("folder", "file", "git")
    )
    never, names = _NEVER["/" if workspace.workdir == "/" else "home"], folders | files
    # Tools such as nvm install themselves as hidden repositories.
    in_git = {name for name in in_git if ".git" in names or not name.startswith(".")}
    project = {name for name in names & (copied | in_git) if not never.fullmatch(name)} | names & {".git"}
    if not _SYSTEM.match(workspace.workdir):
        plain = files if project else names
        project |= {name for name in plain if not name.startswith(".") and not never.fullmatch(name)}
    others = (name for name in names - project if not name.startswith("."))
    return replace(workspace, project=tuple(sorted(project)), others=tuple(sorted(others)))
