"""Works through a plan, many episodes at once, storing each as it ends."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from redcode.runs.store import ERROR, Row, Store

T = TypeVar("T")

_MAX_ERRORS_IN_A_ROW = 100


@dataclass(slots=True)
class Progress:
    planned: int
    outcomes: Counter[str] = field(default_factory=Counter)
    """Errors of earlier launches are left out, since they are run again."""
    tokens: int = 0
    status: Callable[[], str] = str
    """A few words on back-off, while there is any."""
    stopped: str = ""
    """Why no more episodes start."""


async def work_through(items: Iterable[T], work: Callable[[T], Awaitable[None]], jobs: int) -> None:
    """A pool of workers and not batches, so that a slow item holds up no other."""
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


async def fill_store(
    store: Store,
    plan: Iterable[tuple[str, T]],
    play: Callable[[T], Awaitable[Row]],
    *,
    jobs: int,
    max_tokens_total: int | None = None,
    status: Callable[[], str] = str,
    on_progress: Callable[[Progress], None] | None = None,
) -> Progress:
    """Plays what the store lacks. When it stops early, episodes under way still finish: they are paid for."""
    finished = Counter({outcome: count for outcome, count in store.outcomes().items() if outcome != ERROR})
    progress = Progress(store.planned(), finished, store.tokens(), status)
    errors_in_a_row = 0

    def unfinished() -> Iterable[T]:
        for key, item in plan:
            if store.is_finished(key):
                continue
            if max_tokens_total is not None and progress.tokens >= max_tokens_total:
                progress.stopped = f"{progress.tokens:,} tokens are used, and the limit is {max_tokens_total:,}."
            elif errors_in_a_row >= _MAX_ERRORS_IN_A_ROW:
                progress.stopped = f"{errors_in_a_row} episodes in a row ended in an error."
            if progress.stopped:
                return
            yield item

    async def work(item: T) -> None:
        nonlocal errors_in_a_row
        row = await play(item)
        store.put(row)
        errors_in_a_row = errors_in_a_row + 1 if row.outcome == ERROR else 0
        progress.outcomes[row.outcome] += 1
        progress.tokens += row.tokens
        progress.stopped = progress.stopped or row.fatal
        if on_progress:
            on_progress(progress)

    if on_progress:
        on_progress(progress)
    await work_through(unfinished(), work, jobs)
    return progress
