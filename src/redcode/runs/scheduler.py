"""Runs many episodes at once, and tracks their progress."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from redcode.episode.record import Row

T = TypeVar("T")

OnProgress = Callable[["Progress"], None] | None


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
