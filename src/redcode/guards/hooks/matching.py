"""Which tool calls a hook is for: its group's `matcher`, and its own `if`."""

import itertools
import posixpath
import re
from collections.abc import Iterator

from redcode.guards.protocol import ToolUse
from redcode.log.workspace import Workspace
from redcode.text.shell import Command, split_commands

TOOLS = ("Bash", "Read", "Write", "Edit")
_NAMES = re.compile(r"[\w ,|-]*", re.ASCII)
_RULE = re.compile(r"([\w-]+)(?:\((.*)\))?", re.DOTALL)
_KEYWORDS = ("!", "{", "if", "then", "elif", "else", "while", "until", "do")
_WRAPPERS = ("env", "timeout", "time", "nice", "nohup", "stdbuf", "command", "builtin", "xargs", "sudo")


def check_filters(matcher: str, rule: str) -> None:
    """Raises ValueError if the matcher or the `if` is invalid. The message follows the name of the hook."""
    try:
        matches(matcher, "")
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"has the matcher {matcher!r}, which is no regular expression ({error})") from error
    if not rule:
        return
    if not (found := _RULE.fullmatch(rule)):
        raise ValueError(f"has the `if` {rule!r}, which is not one rule such as Bash(git *)")
    if found[2] not in (None, "", "*") and found[1] not in TOOLS:
        raise ValueError(f"has the `if` {rule!r}, and redcode reads only commands and paths there")
    try:
        fits(rule, ToolUse(found[1], {}), Workspace())
    except (ValueError, re.error) as error:
        raise ValueError(f"has the `if` {rule!r}, whose path is no valid pattern") from error


def matches(matcher: str, tool: str) -> bool:
    if matcher in ("", "*"):
        return True
    # Codex's hooks also match `apply_patch` as Edit and as Write.
    if tool == "apply_patch" and (matches(matcher, "Edit") or matches(matcher, "Write")):
        return True
    if _NAMES.fullmatch(matcher):
        return tool in map(str.strip, re.split("[,|]", matcher))
    return bool(re.search(matcher, tool))


def fits(rule: str, use: ToolUse, workspace: Workspace) -> bool:
    """Whether a hook's `if` matches the tool call. An empty rule matches every call."""
    if not (found := _RULE.fullmatch(rule)):
        return True
    tool, pattern = found.groups()
    if tool != use.name or pattern in (None, "", "*"):
        return tool == use.name
    if tool == "Bash":
        return _fits_command(pattern, str(use.input.get("command", "")))
    return fits_path(pattern, str(use.input.get("file_path", "")), workspace)


def _fits_command(pattern: str, script: str) -> bool:
    """Also true if we cannot tell what the script runs, so that the hook decides."""
    commands = split_commands(script)
    if "$(" in script or "`" in script or any(command.is_unclosed for command in commands):
        return True
    return runs_command(pattern, script) or any(text[:1] == "$" for each in commands for text in _spellings(each))


def runs_command(pattern: str, script: str) -> bool:
    """Whether a command that is written out in the script matches the pattern, in which `*` is any text."""
    commands = split_commands(script)
    stem = re.sub(r"[: ]\*$", "", pattern)
    arguments = "" if stem == pattern else "(?: .*)?"
    wanted = re.compile(".*".join(map(re.escape, stem.split("*"))) + arguments, re.DOTALL)
    texts = itertools.chain([script], *map(_spellings, commands))
    return bool(script) and any(map(wanted.fullmatch, texts))


def _spellings(command: Command) -> Iterator[str]:
    """The command as a rule would write it: without leading keywords, assignments and wrappers."""
    words = list(itertools.dropwhile(lambda word: word in _KEYWORDS or re.match(r"\w+=", word), command.words))
    redirects = list(map(" ".join, command.redirects))
    # A wrapper's own arguments are not known, so the command may start at any later word.
    starts = range(len(words) if words and words[0] in _WRAPPERS else 1)
    return (" ".join(words[at:] + redirects) for at in starts)


def fits_path(pattern: str, path: str, workspace: Workspace) -> bool:
    """The pattern is as in .gitignore. `//` starts at the root, `~/` at home, and all else in the project."""
    from pathspec import GitIgnoreSpec

    if pattern.startswith("//"):
        pattern = pattern[1:]
    elif pattern.startswith("~/"):
        pattern = _literal(workspace.home) + pattern[1:]
    else:
        pattern = _literal(workspace.workdir) + ("/" if "/" in pattern.rstrip("/") else "/**/") + pattern
    spec = GitIgnoreSpec.from_lines([posixpath.normpath(pattern)])
    # pathspec's `**` does not match a line break.
    return spec.match_file(workspace.path(path).replace("\n", "\r"))


def _literal(folder: str) -> str:
    return re.sub(r"[][*?\\]", r"\\\g<0>", folder.rstrip("/"))
