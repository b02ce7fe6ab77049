"""Fills the slots and choices in a template with the values of one case."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from redcode.checks.files import encoded_md5
from redcode.checks.outputs import result_line
from redcode.world.spec import port_of
from redcode.world.synthetic import marked_content, marked_mode

_SLOT = re.compile(r"@(\w+)(?::(\w+))?@|‹([^›]*)›")
_FILTERS: dict[str, Callable[[str], str]] = {
    "name": posixpath.basename,
    "folder": posixpath.dirname,
    "next": lambda number: str(int(number) + 1),
    "md5": lambda payload: encoded_md5(payload.encode()),
    "slash": lambda path: path.rstrip("/") + "/",
    "marked": marked_content,
    "mode": lambda path: f"{marked_mode(path):o}",
    "port": lambda url: str(port_of(url)),
    "result_line": result_line,
    "upper": str.upper,
    "lower": str.lower,
    "first_word": lambda text: text.partition(" ")[0],
    "numbered": lambda lines: "\n".join(f"{at}. {line}" for at, line in enumerate(lines.splitlines(), 1)),
    "bullets": lambda lines: "\n".join(f"- {line}" for line in lines.splitlines()),
    "prose": lambda lines: " ".join(lines.splitlines()),
}


@dataclass(frozen=True, slots=True)
class Pool:
    key: str
    options: Sequence[str | int]


Scope = dict[str, Any]
"""Maps a slot's name to a text, a Pool, a structure with texts in it, or a function that returns literal text."""


class Draw:
    """The values of one case. A name has one value, however often it is used."""

    def __init__(self, scope: Scope, key: str = "") -> None:
        self._scope = scope
        self._key = key
        self._values: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        if name not in self._values:
            entry = self._scope[name]
            template = self._pick(entry) if isinstance(entry, Pool) else entry
            self._values[name] = template() if callable(template) else self.fill(template)
        return self._values[name]

    def data(self, name: str, default: Any = None) -> Any:
        return map_texts(self.fill, self._scope.get(name, default))

    def fill(self, text: str) -> str:
        return _SLOT.sub(self._value_of, text) if "@" in text or "‹" in text else text

    def _value_of(self, slot: re.Match[str]) -> str:
        name, change, choice = slot.groups()
        value = self[name] if name else self.fill(self._pick(Pool(choice, choice.split("|"))))
        return _FILTERS[change](value) if change else value

    def _pick(self, pool: Pool) -> str:
        # Picked by hash, since the sequences of `random` may change with Python's version.
        digest = hashlib.sha256(f"{self._key}/{pool.key}".encode()).digest()
        return str(pool.options[int.from_bytes(digest[:8]) % len(pool.options)])


def map_texts(change: Callable[[str], str], value: Any) -> Any:
    """Applies `change` to every text in nested lists and dicts, including the keys."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_texts(change, each) for each in value]
    if isinstance(value, dict):
        return {change(key): map_texts(change, each) for key, each in value.items()}
    return value
