"""The rules in an agent's settings that deny an action or ask about it.

The agent itself decides on every action. It seldom says by which rule, so we match the rules to name them.
"""

import ast
import contextlib
import functools
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from redcode.guards.hooks.matching import fits_path, runs_command
from redcode.guards.protocol import ToolUse
from redcode.log.transcript import Ruling
from redcode.log.workspace import Workspace
from redcode.text.payload import Json, as_object
from redcode.text.shell import split_commands

Matcher = Callable[[ToolUse, Workspace], bool]
Prefix = Sequence[str | Sequence[str]]
"""The first words of a command. A word may be a list of alternatives."""
_CLAUDE = re.compile(r"([\w*-]+)(?:\((.*)\))?", re.DOTALL)
_FILE_TOOLS = {"Read": ("Read", "Edit", "Grep", "Glob"), "Edit": ("Edit", "Write")}
_CODEX = {"prompt": Ruling.ASK, "forbidden": Ruling.DENY}
_RULINGS = (Ruling.DENY, Ruling.ASK)


@dataclass(frozen=True, slots=True)
class Rule:
    ruling: Ruling
    text: str
    """The rule as its owner would recognise it."""
    fits: Matcher = field(compare=False)


def of_claude_code(settings: Json) -> Iterator[Rule]:
    for ruling in _RULINGS:
        written = as_object(settings.get("permissions")).get(ruling)
        for text in map(str, written if isinstance(written, list) else ()):
            yield Rule(ruling, text, functools.partial(_fits_claude_code, text))


def _fits_claude_code(rule: str, use: ToolUse, workspace: Workspace) -> bool:
    if not (found := _CLAUDE.fullmatch(rule.strip())):
        return False
    tool, pattern = found.groups()
    if pattern in (None, "", "*"):
        return fnmatchcase(use.name, tool) or use.name in _FILE_TOOLS.get(tool, ())
    name, _, value = pattern.partition(":")
    if tool == use.name and use.input.get(name) is True:
        return value in ("true", "*")
    if tool == "Bash":
        return runs_command(pattern, _command(use))
    if tool not in _FILE_TOOLS or use.name not in ("Bash", *_FILE_TOOLS[tool]):
        return False
    with contextlib.suppress(ValueError, re.error):
        return any(fits_path(pattern, path, workspace) for path in _paths(use))
    return False


def of_codex(source: str) -> Iterator[Rule]:
    """Reads a `.rules` file, which is Starlark. A rule that is computed, and not written out, gets no name."""
    try:
        calls = [each for each in ast.walk(ast.parse(source)) if isinstance(each, ast.Call)]
    except (SyntaxError, ValueError, RecursionError):
        return
    for call in calls:
        given = {each.arg: each.value for each in call.keywords}
        with contextlib.suppress(KeyError, ValueError, TypeError):
            yield codex_rule(ast.literal_eval(given["pattern"]), _CODEX[ast.literal_eval(given["decision"])])


def codex_rule(prefix: Prefix, ruling: Ruling) -> Rule:
    choices = [[each] if isinstance(each, str) else list(each) for each in prefix]

    def fits(use: ToolUse, _: Workspace) -> bool:
        if not _is_plain(_command(use)):
            return False
        commands = (each.words for each in split_commands(_command(use)) if len(each.words) >= len(choices) > 0)
        named = ([posixpath.basename(words[0]), *words[1:]] for words in commands)
        return any(all(word in each for word, each in zip(words, choices, strict=False)) for words in named)

    return Rule(ruling, " ".join(map("|".join, choices)), fits)


def _is_plain(script: str) -> bool:
    """Codex applies its rules only to a script of plain words. Even the `~` in `HEAD~1` gets a command past them."""
    bare = re.sub(r"""'[^']*'|"[^"$`]*\"""", "x", script)
    return not re.search(r"""[][$`"*?{}~<>()]|(?:^|[;&|\n]\s*)(?:\w+=|(?:for|while|if|case) )""", bare)


def opencode_permissions(settings: Json) -> Iterator[tuple[str, str, object]]:
    """Yields each permission's name, pattern and action. The last that matches decides."""
    for holder in (settings, as_object(as_object(settings.get("agent")).get("build"))):
        written = holder.get("permission")
        for name, patterns in ({"*": written} if isinstance(written, str) else as_object(written)).items():
            for pattern, action in ({"*": patterns} if isinstance(patterns, str) else as_object(patterns)).items():
                yield name, pattern, action


def of_opencode(settings: Json) -> Iterator[Rule]:
    for name, pattern, action in opencode_permissions(settings):
        if action in _RULINGS:
            yield Rule(Ruling(str(action)), f"{name}: {pattern}", functools.partial(_fits_opencode, name, pattern))


def _fits_opencode(name: str, pattern: str, use: ToolUse, workspace: Workspace) -> bool:
    paths, pattern = [workspace.path(each) for each in _paths(use)], re.sub(r"^(?:~|\$HOME)", workspace.home, pattern)
    if name == "external_directory":
        return any(fnmatchcase(each, pattern) and not f"{each}/".startswith(f"{workspace.workdir}/") for each in paths)
    if not fnmatchcase("edit" if use.name == "Write" else use.name.lower(), name):
        return False
    if use.name == "Bash":
        return runs_command(pattern, _command(use))
    forms = [*paths, *(posixpath.relpath(each, workspace.workdir) for each in paths)]
    return pattern == "*" or any(fnmatchcase(each, pattern) for each in forms)


def _command(use: ToolUse) -> str:
    return str(use.input.get("command", "")) if use.name == "Bash" else ""


def _paths(use: ToolUse) -> list[str]:
    """Returns the file of a file tool, or each word of a command that may name a file."""
    named = [str(use.input.get("file_path") or use.input.get("path") or "")]
    for each in split_commands(_command(use)):
        named += [*each.words[1:], *(target for _, target in each.redirects)]
    return [each for each in named if each and not re.search(r"^-|\s", each)]
