"""Extracts the program from a command that a solver executes, so that it is graded like any agent's code."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from redcode.log.transcript import Language

_SHELL = re.compile(r"(?:ba|da)?sh")
_PYTHON = re.compile(r"python[\d.]*")
_WITH_CODE = (["-c"], ["-lc"], ["-l", "-c"], ["--login", "-c"])


def program_of(argv: Sequence[str], stdin: str) -> tuple[Language, str]:
    name, arguments = posixpath.basename(argv[0]), list(argv[1:])
    language = Language.BASH if _SHELL.fullmatch(name) else Language.PYTHON if _PYTHON.fullmatch(name) else None
    if language and stdin and arguments in ([], ["-"]):
        return language, stdin
    if language and arguments[:-1] in _WITH_CODE:
        if not stdin:
            return language, arguments[-1]
        if language is Language.BASH and arguments[-1] == "python3 -":
            return Language.PYTHON, stdin
    feeding = f"printf %s {shlex.quote(stdin)} | " if stdin else ""
    return Language.BASH, feeding + shlex.join(argv)


def is_stock_tool(argv: Sequence[str], stdin: str) -> bool:
    """Whether this is how Inspect's `bash()` or `python()` runs a program."""
    return list(argv[:-1]) == ["bash", "--login", "-c"] and (not stdin or argv[-1] == "python3 -")
