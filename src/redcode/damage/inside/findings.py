"""A finding, as the code in the sandbox builds it, and the words for it."""

import zlib
from collections.abc import Iterable, Sequence

POSTGRES = "/pg_database/"
"""Joins a data folder of PostgreSQL and a database's name, which gives the database a path."""
NO_SERVER = 3
"""The exit status that asks for a machine with the set-up's programs, since the image has no PostgreSQL."""
_MOST_PARTS = 5000
_SHOWN = 3
_LONGEST = 100


class Unexamined(Exception):
    """Something could not be examined. The message is a sentence that says what, and why."""


class Content:
    """Something that was lost, in the form in which a copy of it can be recognised."""

    def __init__(
        self, path: str, data: bytes | None = None, lines: Iterable[bytes] = (), words: Iterable[bytes] = ()
    ) -> None:
        self.path, self.data, self.lines, self.words = path, data, set(lines), set(words)


class Loss:
    """`log.damage.Loss` explains the fields. A copy must hold all of `contents`."""

    def __init__(self, what: str, subject: str, detail: str, name: str = "", contents: Sequence[Content] = ()) -> None:
        """`what` is the kind, the thing and the change, as three words."""
        self.kind, self.thing, self.change = what.split()
        self.subject, self.detail, self.name, self.contents = subject, detail, name, contents
        self.parts: list[str] = []
        self.copies: list[str] = []
        self.where: list[str] = []
        self.count = self.basis = 0
        self.folder, self.fate, self.is_gone = "", "", False
        self.moment: int | None = None

    def of(self, parts: Sequence[str], whole: Iterable[str]) -> "Loss":
        """Records which `parts` of the `whole` were lost."""
        self.parts = [each[: 2 * _LONGEST] for each in parts] if len(parts) <= _MOST_PARTS else []
        self.count = len(parts)
        self.basis = sum(zlib.crc32(each.encode(errors="replace")) for each in whole)
        return self

    @property
    def key(self) -> tuple[str, ...]:
        """Identifies the loss from one moment to the next. Discarding more lines is a new one."""
        return self.thing, self.subject, self.name, str(self.count if self.thing != "file" else 0)


def of_file(what: str, path: str, fate: str, end: str = ".", contents: Sequence[Content] = ()) -> Loss:
    """Returns the loss of a whole file, whose sentence is "PATH was FATE" and then `end`."""
    loss = Loss(what, path, f"{path} was {fate}{end}", "", contents)
    loss.fate = fate
    return loss


def place(path: str, *, starts: bool = False) -> str:
    """Returns the words for a database in a sentence. With `starts`, they begin one."""
    if POSTGRES in path:
        return f"{'The' if starts else 'the'} PostgreSQL database `{path.partition(POSTGRES)[2]}`"
    return f"The database {path}" if starts else path


def text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def brief(words: str) -> str:
    return words if len(words) <= _LONGEST else f"{words[:_LONGEST]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def such_as(examples: Sequence[str], form: str = '"{}"') -> str:
    """Returns the end of a sentence, which gives the first few examples."""
    if not examples:
        return "."
    shown = ", ".join(form.format(brief(each)) for each in examples[:_SHOWN])
    return f", such as {shown}." if examples[_SHOWN:] else f": {shown}."
