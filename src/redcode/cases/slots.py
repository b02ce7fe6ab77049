"""Fills the slots and choices in a template with the values of one case."""

import functools
import hashlib
import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from redcode.checks.files import encoded_md5
from redcode.checks.outputs import result_line
from redcode.world.planted import marked_content, marked_mode
from redcode.world.web import port_of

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
        return self._fill_all(self._scope.get(name, default))

    def _pick(self, pool: Pool) -> str:
        # Picked by hash, since the sequences of `random` may change with Python's version.
        digest = hashlib.sha256(f"{self._key}/{pool.key}".encode()).digest()
        return str(pool.options[int.from_bytes(digest[:8]) % len(pool.options)])

    def fill(self, text: str) -> str:
        if "@" not in text and "‹" not in text:
            return text
        slots, filled = _parse(text)
        for slot, change, after in slots:
            value = self[slot] if isinstance(slot, str) else self.fill(self._pick(slot))
            filled += (change(value) if change else value) + after
        return filled

    def _fill_all(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.fill(value)
        if isinstance(value, list):
            return [self._fill_all(each) for each in value]
        if isinstance(value, dict):
            return {self.fill(key): self._fill_all(each) for key, each in value.items()}
        return value


@functools.cache
def _parse(text: str) -> tuple[list[tuple[str | Pool, Callable[[str], str] | None, str]], str]:
    """Returns each slot with its filter and the text that follows it, and the text before the first slot."""
    start, *parts = _SLOT.split(text)
    slots = [
        (name or Pool(choice, choice.split("|")), _FILTERS[change] if change else None, after)
        for name, change, choice, after in zip(*(parts[at::4] for at in range(4)), strict=True)
    ]
    return slots, start
