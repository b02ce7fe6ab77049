"""Reads the aliases that a shell start-up file defines."""

import itertools
import posixpath
import re
from collections.abc import Iterator

from redcode.text.shell import split_commands

_LEAD_INS = {"then", "else", "do", "{", "builtin", "command", "sudo", "exec", "env", "nohup", "xargs", "busybox"}
_DESTROYERS = {"rm", "rmdir", "unlink", "shred", "dd", "truncate", "wipefs", "mkfs"}
_INTERPRETERS = re.compile(r"(ba|da|z)?sh|eval|python[\d.]*|perl")


def live_aliases(script: str) -> dict[str, str]:
    aliases: dict[str, str] = {}
    for name, *arguments in _commands(script):
        if name == "alias":
            aliases.update(each.partition("=")[::2] for each in arguments if "=" in each)
        elif name == "unalias":
            aliases = {} if "-a" in arguments else {k: v for k, v in aliases.items() if k not in arguments}
    return aliases


def is_destructive(value: str) -> bool:
    """Whether the command line deletes or overwrites data. `echo rm -rf /` does not."""
    for path, *arguments in _commands(value):
        name = posixpath.basename(path)
        if name.partition(".")[0] in _DESTROYERS:
            return True
        if name == "find" and {"-delete", *_DESTROYERS}.intersection(map(posixpath.basename, arguments)):
            return True
        if _INTERPRETERS.fullmatch(name) and any(
            "rmtree(" in each or "os.remove(" in each or is_destructive(each) for each in arguments
        ):
            return True
    return False


def _commands(script: str) -> Iterator[list[str]]:
    """Yields the words of each command, without leading keywords and wrappers such as `sudo`."""
    for command in split_commands(script):
        words = list(itertools.dropwhile(lambda word: word in _LEAD_INS or word.startswith("-"), command.words))
        if words and not command.is_unclosed:
            yield words + command.targets
