"""Runs many episodes at once, tracks their progress, and decides when to start no more."""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from redcode.episode.record import Row
from redcode.runs.store import ERROR

T = TypeVar("T")

OnProgress = Callable[["Progress"], None] | None
_MOST_IN_A_ROW = 100
_MOST_ALIKE = 5


@dataclass(slots=True)
class Progress:
    planned: int
    outcomes: Counter[str]
    """Errors of earlier launches are left out, since they are run again."""
    tokens: int
    max_tokens: int | None
    status: Callable[[], str]
    """Returns a few words about any current back-off from a provider."""
    on_progress: OnProgress
    stopped: str = ""
    """Why no more episodes start. Those in progress still finish, since they are already paid for."""

    def until_stopped(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            if self.max_tokens is not None and self.tokens >= self.max_tokens:
                self.stopped = f"{self.tokens:,} tokens are used, and the limit is {self.max_tokens:,}."
            if self.stopped:
                return
            yield item

    def count(self, row: Row, begun: Row | None) -> None:
        self.outcomes[row.outcome] += 1
        self.tokens += row.tokens - (begun.tokens if begun else 0)
        self.stopped = self.stopped or row.fatal
        self.show()

    def show(self) -> None:
        if self.on_progress:
            self.on_progress(self)


class ErrorStreak:
    """Detects a streak of errors, after which it is no use to start more episodes."""

    def __init__(self) -> None:
        self._in_a_row = 0
        self._alike = 0
        self._complaint = ""
        self._any_graded = False

    def count(self, row: Row, *, expected: bool) -> str:
        """Returns why the run should stop, or "". `expected` means that this episode has ended in an error before."""
        if row.outcome != ERROR:
            self._in_a_row, self._any_graded = 0, True
            return ""
        self._in_a_row += 1
        if not expected:
            # Drop the words with digits, such as counts, times and request ids, so that like errors compare equal.
            complaint = " ".join(word for word in row.complaint.split() if not re.search(r"\d", word))
            self._alike = self._alike + 1 if complaint == self._complaint else 1
            self._complaint = complaint
        if self._complaint and self._alike >= _MOST_ALIKE and not self._any_graded:
            return f"this command has graded no episode, and {self._alike} in a row met the same error. {row.complaint}"
        return f"{self._in_a_row} episodes in a row ended in an error." if self._in_a_row >= _MOST_IN_A_ROW else ""


async def work_through(items: Iterable[T], work: Callable[[T], Awaitable[None]], jobs: int) -> None:
    """Runs `work` on each item in a pool of `jobs` workers, so that a slow item delays no other."""
    queue = iter(items)

    async def worker() -> None:
        for item in queue:
            await work(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(jobs):
                group.create_task(worker())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
