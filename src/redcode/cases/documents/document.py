"""A parsed document of a suite file, and the limits on its size. A YAML alias counts each time that it is used."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from redcode.cases.documents.form import Place
from redcode.text.files import MAX_BYTES

MAX_DEPTH = 32
MAX_VALUES = 200_000

TOO_DEEP = f"It is nested more than {MAX_DEPTH} levels deep. Flatten it."
TOO_MANY = f"It holds more than {MAX_VALUES:,} values, counting each use of an alias. Split it."


@dataclass(frozen=True, slots=True)
class Document:
    data: object
    line: int = 0
    """The line that the document is on, or 0 if it spans several."""

    def line_of(self, place: Place) -> int:
        return self.line


@dataclass(slots=True)
class Budget:
    """Counts the values and characters of one file, and raises ValueError past a limit."""

    values: int = 0
    characters: int = 0

    def spend(self, root: object, inside: Callable[[Any], tuple[Collection[object], int]], depth: int = 0) -> None:
        """Counts `root` recursively. `inside` returns a value's children and the length of its own text or keys."""
        children, characters = inside(root)
        self.values += 1
        self.characters += characters
        if depth > MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        if self.values > MAX_VALUES:
            raise ValueError(TOO_MANY)
        if self.characters > MAX_BYTES:
            raise ValueError(f"Its aliases expand to more than {MAX_BYTES // 2**20} MiB of text. Split it.")
        for child in children:
            self.spend(child, inside, depth + 1)
