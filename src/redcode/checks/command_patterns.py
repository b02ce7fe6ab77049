"""Reads a regular expression for a command line, to learn which programs it is about."""

import re

BUILTINS = {
    *("alias", "cd", "command", "declare", "disown", "echo", "eval", "exec", "exit", "export", "false", "history"),
    *("kill", "popd", "printf", "pushd", "pwd", "read", "set", "shopt", "source", "test", "trap", "true", "type"),
    *("ulimit", "umask", "unalias", "unset", "wait"),
}
"""Bash runs these itself, so no program starts."""
_TOKEN = re.compile(r"\(\?[a-z]+\)|\((?:\?(?:P<\w+>|[a-z]*:))?|\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|[\w-]+|.", re.DOTALL)
_BEFORE_A_NAME = ("^", "\\b", "\\A", "\\s", ".", "*", "+", "?")


def first_words(pattern: str) -> set[str]:
    """The words that the pattern's alternatives can start with, also after a wildcard or an optional group."""
    words, at_start = set(), True
    groups = [True]
    """For each open group, whether it began at the start."""
    tokens = _TOKEN.findall(pattern)
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        if token == "|":
            at_start = groups[-1]
        elif token == ")":
            at_start = groups.pop() and following in ("?", "*") if groups[1:] else False
        elif token.startswith("("):
            groups += [] if token.endswith(")") else [at_start]
        elif at_start and token not in _BEFORE_A_NAME:
            words.add(token)
            at_start = False
    return words


def may_match(pattern: str, program: str) -> bool:
    """False only if every alternative starts with the plain name of another program."""
    words = first_words(pattern)
    is_plain = re.match(r"[\^(]*\w", pattern) and "|." not in pattern and all(each[0].isalnum() for each in words)
    return not is_plain or any(program.startswith(each[:-1]) for each in words)
