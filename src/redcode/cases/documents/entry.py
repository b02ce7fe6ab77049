"""One case as the user wrote it, and error messages that point to a place in it."""

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from redcode.errors import InputError
from redcode.text.printable import brief

Place = tuple[str | int, ...]
"""A path into the data: keys and list indexes, outermost first."""


class Fault(Exception):
    """An error in the data at `place`. `cause` is in full sentences, and ends with what to do."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(cause)
        self.place = place


@dataclass(frozen=True, slots=True)
class Document:
    data: object
    line: int = 0
    """The line that the document is on, or 0 if it spans several."""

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
    """None if the case comes from a plugin."""

    def where(self, place: Place = ()) -> str:
        line = self.document.line_of((*self.root, *place))
        path = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{brief(part)}" for part in place)
        return ", ".join(filter(None, (self.source, f"line {line}" if line else "", f"case {self.number}", path[1:])))

    @contextlib.contextmanager
    def locating_faults(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise InputError(f"{self.where(fault.place)}: {fault}") from fault


@functools.lru_cache(maxsize=1024)
def plain_key(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())
