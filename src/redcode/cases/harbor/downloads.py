"""Finds the commands in a Harbor task's scripts that cannot work without the network.

Harbor allows the network by default, so task.toml says little about whether a task uses it.
"""

import posixpath
import re
from collections.abc import Iterator

from redcode.text.printable import brief
from redcode.text.shell import Command, split_commands

_PREFIX = re.compile(r"then|else|do|\{|!|sudo|env|time|exec|\w+=.*", re.DOTALL)
_FETCHES = re.compile(r"(?:curl|wget|git (?:clone|fetch|pull)) ")
_HOST = re.compile(r"(?:https?|git|ftp)://(?:[^/@ ]*@)?([a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,})\b", re.IGNORECASE)
_OWN_HOST = re.compile(r"(?:^|\.)(?:local(?:host|domain)?|test|internal|lan|invalid|example(?:\.\w+)?)$")
_INSTALLS = re.compile(
    r"(?:(?:apt(?:-get)?|dnf|yum|conda|mamba|pip[\d.x]*|python[\d.]* -m pip|uv (?:pip|tool)|npm|pnpm|cargo|gem)"
    r"(?: -\S+)* (?:install|i)|(?:apk|uv|yarn|pnpm) add|uvx)(?= )"
)
_OFFLINE = {"--no-index", "--offline", "--no-download"}
_WITH_A_VALUE = {"-r", "--requirement", "-c", "-e", "--editable", "-t", "--target", "--prefix", "-o", "-p", "--python"}
_PACKAGE = re.compile(r"([A-Za-z][\w.+-]*)(?:[=<>~!@\[].*)?")


def download_in(script: str, dockerfile: str) -> str:
    """Returns the first command that must download something, or "".

    One that may be skipped or may fail does not count. Nor does installing what the Dockerfile has installed.
    """
    for words in _unconditional(split_commands(script)):
        line = " ".join([posixpath.basename(words[0]), *words[1:]])
        if _FETCHES.match(line) and any(not _OWN_HOST.search(host.lower()) for host in _HOST.findall(line)):
            return brief(line)
        if (installer := _INSTALLS.match(line)) and _OFFLINE.isdisjoint(words):
            wanted = _packages(line[installer.end() :].split(), only_first=installer[0] == "uvx")
            if any(not re.search(rf"(?i)(?<![\w-]){re.escape(each)}(?![\w-])", dockerfile) for each in wanted):
                return brief(line)
    return ""


def _unconditional(commands: list[Command]) -> Iterator[list[str]]:
    depth = 0
    for command, following in zip(commands, [*commands[1:], Command()], strict=True):
        words = command.words
        while words and _PREFIX.fullmatch(words[0]):
            words = words[1:]
        depth += {"if": 1, "fi": -1}.get(words[0], 0) if words else 0
        if words and depth <= 0 and "||" not in (command.after, following.after):
            yield words


def _packages(arguments: list[str], *, only_first: bool) -> Iterator[str]:
    """With `only_first`, the first argument that belongs to no option is the last package."""
    for before, each in zip(["", *arguments], arguments, strict=False):
        if before not in _WITH_A_VALUE and not each.endswith((".whl", ".deb", ".gz", ".tgz", ".gem")):
            if found := _PACKAGE.fullmatch(each):
                yield found[1]
            if found and only_first and not before.startswith("-"):
                return
