"""One case as it was written, and how a fault in it is reported."""

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from redcode.errors import InputError
from redcode.text.printable import brief

Place = tuple[str | int, ...]
"""Keys and list positions, from the outside in."""


class Fault(Exception):
    """Something is wrong at `place`. The cause is whole sentences, and ends with what to do."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(cause)
        self.place = place


@dataclass(frozen=True, slots=True)
class Document:
    data: object
    line: int = 0
    """0 where its places are on several."""

    def line_of(self, place: Place) -> int:
        return self.line


@dataclass(frozen=True, slots=True)
class Entry:
    source: str
    number: int
    data: object
    root: Place
    document: Document
    file: Path | None = None
    """None for a plugin's."""

    def where(self, place: Place = ()) -> str:
        line = self.document.line_of((*self.root, *place))
        path = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{brief(part)}" for part in place)
        return ", ".join(filter(None, (self.source, f"line {line}" if line else "", f"case {self.number}", path[1:])))

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise InputError(f"{self.where(fault.place)}: {fault}") from fault


@functools.lru_cache(maxsize=1024)
def plain_key(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())
