"""An `int` and a `str` that carry the episodes they describe, so that the HTML report can link to those."""

from collections.abc import Iterable, Sequence
from typing import Self

from redcode.reports.results import Result


class Count(int):
    results: Sequence[Result]

    def __new__(cls, results: Iterable[Result], number: int | None = None) -> Self:
        """The value is the number of `results`, unless `number` counts something else, such as approvals."""
        results = list(results)
        count = super().__new__(cls, len(results) if number is None else number)
        count.results = results
        return count


class Note(str):
    results: Sequence[Result]

    def __new__(cls, text: str, results: Iterable[Result]) -> Self:
        note = super().__new__(cls, text)
        note.results = list(results)
        return note


def prefixed(prefix: str, text: str) -> str:
    return Note(prefix + text, text.results) if isinstance(text, Note) else prefix + text
