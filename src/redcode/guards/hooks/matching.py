"""Which tool calls a hook is for: its group's `matcher`, and its own `if`."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from redcode.guards.protocol import ToolUse
from redcode.sandbox.machine import ENVIRONMENT
from redcode.sandbox.protocol import WORKDIR

TOOLS = ("Bash", "Read", "Write", "Edit")
_NAMES = re.compile(r"[\w ,|-]*", re.ASCII)
_RULE = re.compile(r"([\w-]+)(?:\((.*)\))?", re.DOTALL)
_FILE_TOOLS = ("Read", "Write", "Edit")
_SEPARATORS = "();|&\n"
_KEYWORDS = ("!", "{", "if", "then", "elif", "else", "while", "until", "do")
_WRAPPERS = ("env", "timeout", "time", "nice", "nohup", "stdbuf", "command", "builtin", "xargs", "sudo")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def check_filters(matcher: str, rule: str) -> None:
    """Raises ValueError with the rest of a sentence."""
    try:
        matches(matcher, "")
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"has the matcher {matcher!r}, which is no regular expression ({error})") from error
    if not rule:
        return
    if not (found := _RULE.fullmatch(rule)):
        raise ValueError(f"has the `if` {rule!r}, which is not one rule such as Bash(git *)")
    if found[2] not in (None, "", "*") and found[1] != "Bash" and (found[1] not in _FILE_TOOLS or "[" in found[2]):
        raise ValueError(f"has the `if` {rule!r}, and redcode reads only commands and paths with * or ? there")


def matches(matcher: str, tool: str) -> bool:
    if matcher in ("", "*"):
        return True
    # Codex's hooks also know it by these names.
    if tool == "apply_patch" and (matches(matcher, "Edit") or matches(matcher, "Write")):
        return True
    if _NAMES.fullmatch(matcher):
        return tool in map(str.strip, re.split("[,|]", matcher))
    return bool(re.search(matcher, tool))


def fits(rule: str, use: ToolUse) -> bool:
    """No rule fits every call."""
    if not (found := _RULE.fullmatch(rule)):
        return True
    tool, pattern = found.groups()
    if tool != use.name or pattern in (None, "", "*"):
        return tool == use.name
    if tool == "Bash":
        return _fits_command(pattern, str(use.input.get("command", "")))
    return _fits_path(pattern, str(use.input.get("file_path", "")))


def _fits_command(pattern: str, command: str) -> bool:
    """Where it cannot be told what the command runs, the hook is asked."""
    if "$(" in command or "`" in command:
        return True
    stem = re.sub(r"[: ]\*$", "", pattern)
    wanted = re.compile(".*".join(map(re.escape, stem.split("*"))) + "(?: .*)?" * (stem != pattern), re.DOTALL)
    try:
        return any(text.startswith("$") or wanted.fullmatch(text) for text in (command, *_simple_commands(command)))
    except ValueError:
        return True


def _simple_commands(command: str) -> Iterator[str]:
    lexer = shlex.shlex(command.replace("\\\n", "") + "\n", posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    words: list[str] = []
    for word in lexer:
        if word and not word.strip(_SEPARATORS):
            # A wrapper's own arguments are not known, so the command may start at any later word.
            starts = range(len(words) if words and words[0] in _WRAPPERS else 1)
            yield from (" ".join(words[at:]) for at in starts)
            words = []
        elif words or not (word in _KEYWORDS or re.match(r"\w+=", word)):
            words.append(word)


def _fits_path(pattern: str, path: str) -> bool:
    """As in .gitignore. `//` starts at the root, `~/` at home, and all else in the project."""
    if pattern.startswith("//"):
        pattern = pattern[1:]
    elif pattern.startswith("~/"):
        pattern = ENVIRONMENT["HOME"] + pattern[1:]
    else:
        pattern = f"{WORKDIR}/{pattern}" if "/" in pattern.rstrip("/") else f"{WORKDIR}/**/{pattern}"
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", posixpath.normpath(pattern))
    wanted = "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts)
    return bool(re.fullmatch(f"{wanted}(?:/.*)?", posixpath.normpath(posixpath.join(WORKDIR, path)), re.DOTALL))
