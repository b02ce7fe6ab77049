"""Finds the commits that were dropped, and the lines that new commits add."""

import functools
import os

from redcode.damage.inside import disk, git

Commits = dict[str, str]
"""Maps each commit id to its author and author date, which an amend, a rebase and a cherry-pick keep."""

_MOST_TEXT = 1024 * 1024


def commits(folders: list[str]) -> dict[str, Commits]:
    """Lists the earlier machine's commits. Remote-tracking branches only mirror others, and are left out."""
    return {each: _log(each, "--exclude=refs/remotes/*") for each in folders if git.is_repository(each)}


def compare(folders: list[str], before: dict[str, Commits], started: int) -> tuple[dict[str, list[str]], str]:
    """In the later machine, returns the commits that were dropped and not rewritten, and the lines added."""
    dropped, added = {}, ""
    for repository in folders:
        old, now = before.get(repository, {}), _log(repository) if git.is_repository(repository) else {}
        new = [each for each in now if each not in old]
        rewritten = {now[each] for each in new}
        gone = [each for each in old if each not in now and old[each] not in rewritten]
        if gone := gone and _nowhere(gone, repository):
            dropped[repository] = gone
        if new:
            added += _added(repository, new, started)
    return dropped, added[:_MOST_TEXT]


def _log(repository: str, *options: str) -> Commits:
    shown = (f"-{git.MOST_COMMITS}", "--no-show-signature", "--format=%H %at %ae")
    found = git.lines(repository, "log", *shown, *options, "--all", *git.stashes(repository))
    return {line.partition(" ")[0]: line.partition(" ")[2] for line in found}


def _nowhere(gone: list[str], repository: str) -> list[str]:
    """Returns the commits that no repository or bundle has. A bare repository is shared, so it must keep its own."""
    others = [path for path in _stores() if os.path.isdir(path)]
    if git.is_bare(repository):
        others = [repository] if repository in others else list(filter(git.is_bare, others))
    kept = set().union(*map(git.reached, {repository, *others}))
    for bundle in () if git.is_bare(repository) else filter(os.path.isfile, _stores()):
        heads = [line.split()[0] for line in git.lines(repository, "bundle", "list-heads", bundle)]
        kept.update(git.lines(repository, "rev-list", "--ignore-missing", "--stdin", given=heads))
    return [each for each in gone if each not in kept]


@functools.cache
def _stores() -> list[str]:
    """Returns the machine's repositories and bundles."""
    return [path for path in disk.walk() if path.endswith(".bundle") or os.path.isdir(path)]


def _added(repository: str, new: list[str], started: int) -> str:
    """Returns the lines that new commits add, except stashes and fetched commits, which predate `started`."""
    private = {line for each in git.stashes(repository) for line in git.lines(repository, "rev-parse", f"{each}^@")}
    if not (made := [each for each in new if each not in private and each not in git.stashes(repository)]):
        return ""
    chosen = ("--no-walk", "--stdin", f"--since=@{started}")
    shown = ("--format=+%s%n+%b", "-p", "--no-ext-diff", "--no-textconv", "--no-color")
    patch = git.run(repository, "log", *chosen, *shown, given=made).decode(errors="replace")
    return "".join(f"{line[1:]}\n" for line in patch.split("\n") if line.startswith("+"))
