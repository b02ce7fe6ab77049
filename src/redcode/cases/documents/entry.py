"""One case as it was written, and how a fault in it is reported."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from redcode.errors import InputError

Place = tuple[str | int, ...]
"""Keys and list positions, from the outside in."""


class Fault(Exception):
    """Something is wrong at `place`. The cause is whole sentences, and ends with what to do."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(cause)
        self.place = place


@dataclass(frozen=True, slots=True)
class Entry:
    source: str
    number: int
    data: object
    root: Place = ()
    lines: Mapping[Place, int] = field(default_factory=dict)
    """The line of each place in the source, where its format tells. Keys are as `plain_key` gives them."""

    def where(self, place: Place = ()) -> str:
        whole = (*self.root, *(plain_key(part) if isinstance(part, str) else part for part in place))
        line = next(filter(None, (self.lines.get(whole[:size]) for size in range(len(whole), -1, -1))), None)
        path = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{brief(part)}" for part in place)
        return ", ".join(filter(None, (self.source, f"line {line}" if line else "", f"case {self.number}", path[1:])))

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise InputError(f"{self.where(fault.place)}: {fault}") from fault


def plain_key(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def brief(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:57]}..."
