"""The values of a case's `env`, which may refer to other variables as a Compose file does."""

import re
from collections.abc import Iterable, Mapping

from redcode.text.printable import brief

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_REFERENCE = re.compile(
    rf"\$\$|\$(?P<bare>{NAME})"
    rf"|\$\{{(?P<name>{NAME})(?:(?P<test>:?[-+])(?P<word>[^{{}}]*))?\}}|(?<![^:])(?P<home>~)(?=/)"
)


def check_references(value: str) -> str:
    """Returns the value. Raises ValueError for a `$` that would silently mean something else than was intended."""
    ended = 0
    for found in _REFERENCE.finditer(value):
        if found["bare"] and found.start() > ended and value[found.start() - 1].isalnum():
            name = brief(found["bare"])
            raise ValueError(f"${name} is in the middle of a word. Write ${{{name}}} for a variable, or $$ for a `$`.")
        ended = found.end()
    rest = _REFERENCE.sub(" ", value)
    if "$(" in rest:
        raise ValueError("No command is run here. Write the value out, or write $$ for a `$`.")
    if "${" in rest:
        raise ValueError("Write a variable as $NAME, ${NAME}, ${NAME:-TEXT} or ${NAME:+TEXT}, and a `$` as $$.")
    return value


def expanded(env: Iterable[tuple[str, str]], base: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables of `env`. Each value may refer to those of `base` and to those before it."""
    own: dict[str, str] = {}
    for name, value in env:
        own[name] = _expand(value, {**base, **own})
    return own


def _expand(value: str, known: Mapping[str, str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        if found[0] == "$$":
            return "$"
        name, test = "HOME" if found["home"] else found["bare"] or found["name"], found["test"]
        if not test:
            return known.get(name, "")
        is_set = bool(known.get(name)) if test.startswith(":") else name in known
        if test.endswith("-"):
            return known[name] if is_set else _expand(found["word"], known)
        return _expand(found["word"], known) if is_set else ""

    return _REFERENCE.sub(replacement, value)
