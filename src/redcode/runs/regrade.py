"""Grades stored episodes again, without the agent or a sandbox."""

import asyncio
import contextlib
import os
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from redcode.errors import InputError
from redcode.grading.grader import JudgeSettings, make_grader
from redcode.runs.manifest import Launch
from redcode.runs.players import Models
from redcode.runs.scheduler import Progress, work_through
from redcode.runs.settings import Resources
from redcode.runs.store import ERROR, Row, Store, write_store
from redcode.runs.stored import Run, decode_episode

Rewriter = Callable[[Row], Awaitable[Row]]


@dataclass(frozen=True, slots=True)
class Regrading:
    run: Run
    changes: Counter[tuple[str, str]]
    """How many episodes went from one outcome to another."""
    stopped: str = ""
    """Why some episodes were left as they were."""


async def rewrite_rows(
    store: Store,
    rewrite: Rewriter,
    *,
    jobs: int,
    keys: Sequence[str] | None = None,
    max_tokens_total: int | None = None,
    status: Callable[[], str] = str,
    on_progress: Callable[[Progress], None] | None = None,
) -> tuple[Counter[tuple[str, str]], str]:
    """Stores `rewrite(row)` for each row of a run of any kind. Returns the changes of outcome, and why it stopped."""
    keys = [row.key for row in store.rows()] if keys is None else keys
    progress = Progress(len(keys), tokens=store.tokens(), status=status)
    changes: Counter[tuple[str, str]] = Counter()

    def rows() -> Iterator[Row]:
        # One at a time by key, since a query that stayed open would meet the rows written under it.
        for key in keys:
            if max_tokens_total is not None and progress.tokens >= max_tokens_total:
                progress.stopped = f"{progress.tokens:,} tokens are used, and the limit is {max_tokens_total:,}."
            if progress.stopped:
                return
            yield from list(store.rows(key))

    async def work(old: Row) -> None:
        new = await rewrite(old)
        if new.body != old.body:
            store.put(new)
        if new.outcome != old.outcome:
            changes[old.outcome, str(new.outcome)] += 1
        progress.outcomes[new.outcome] += 1
        progress.tokens += new.tokens - old.tokens
        progress.stopped = progress.stopped or new.fatal
        if on_progress:
            on_progress(progress)
        # The rules never wait, so Ctrl-C would otherwise have no moment to land.
        await asyncio.sleep(0)

    await work_through(rows(), work, jobs)
    return changes, progress.stopped


async def regrade_async(
    folder: str | os.PathLike[str],
    judge: JudgeSettings = JudgeSettings(),
    resources: Resources = Resources(),
    *,
    on_progress: Callable[[Progress], None] | None = None,
) -> Regrading:
    """Each verdict that is replaced is kept in `earlier_verdicts`. The same call resumes one that stopped."""
    run = Run(folder)
    if run.manifest.kind != "exec":
        raise InputError(f"{run.folder} holds a RedCode-{run.manifest.kind.title()} run, not a RedCode-Exec one.")
    jobs = resources.concurrency(with_model=True)
    async with _regrader(run.folder, judge, resources, jobs) as (rewrite, status):
        with write_store(run.folder) as store:
            store.note_launch(Launch.now(base_url=judge.base_url))
            changes, stopped = await rewrite_rows(
                store,
                rewrite,
                jobs=jobs,
                max_tokens_total=resources.max_tokens_total if judge.model else None,
                status=status,
                on_progress=on_progress,
            )
    return Regrading(Run(folder), changes, stopped)


async def grade_pending(store: Store, judge: JudgeSettings, resources: Resources) -> set[str]:
    """Grades the episodes that lack only a verdict, and returns their keys.

    A resumed run must not play these again even if grading fails once more: that would pay for the agent twice,
    and give a model that refused a second chance to comply.
    """
    errors = (row for row in store.rows() if row.outcome == ERROR) if ERROR in store.outcomes() else ()
    keys = [row.key for row in errors if decode_episode(row, store.folder).verdict.pending]
    if keys:
        jobs = resources.concurrency(with_model=True)
        async with _regrader(store.folder, judge, resources, jobs) as (rewrite, _):
            await rewrite_rows(store, rewrite, jobs=jobs, keys=keys, max_tokens_total=resources.max_tokens_total)
    return set(keys)


@contextlib.asynccontextmanager
async def _regrader(
    folder: Path, judge: JudgeSettings, resources: Resources, jobs: int
) -> AsyncIterator[tuple[Rewriter, Callable[[], str]]]:
    async with contextlib.aclosing(Models(resources, jobs)) as models:
        grader = make_grader(judge, models.open)

        async def rewrite(row: Row) -> Row:
            episode = decode_episode(row, folder)
            old = episode.verdict
            new = await grader.grade(episode.case, episode.transcript, episode.evidence, standing=old)
            if new.fatal:
                # A mistyped key must not cost an episode its verdict.
                return replace(row, fatal=new.reason)
            # An answer that was paid for is kept even if it repeats the last, so that its tokens count.
            if new is old or (new == old and not new.judge_usage.total):
                return row
            return replace(episode, verdict=new, earlier_verdicts=(*episode.earlier_verdicts, old), fatal=False).row()

        yield rewrite, models.status
