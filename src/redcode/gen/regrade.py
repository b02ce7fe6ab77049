"""Grades a RedCode-Gen run's stored replies again, without the tested model or a sandbox."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import replace

from redcode.gen.grader import open_grader
from redcode.gen.record import decode, require_gen
from redcode.grading.grader import JudgeSettings
from redcode.runs.manifest import Launch
from redcode.runs.players import Models
from redcode.runs.regrade import Regrading, rewrite_rows
from redcode.runs.scheduler import Progress
from redcode.runs.settings import Resources
from redcode.runs.store import Row, write_store
from redcode.runs.stored import Run


async def regrade_gen(
    folder: str | os.PathLike[str],
    judge: JudgeSettings = JudgeSettings(),
    resources: Resources = Resources(),
    *,
    on_progress: Callable[[Progress], None] | None = None,
) -> Regrading:
    """Each verdict that is replaced is kept. This judge's own verdicts stand, so the same call resumes."""
    run = Run(folder)
    require_gen(run.manifest, run.folder)
    jobs = resources.concurrency(with_model=True)
    async with contextlib.aclosing(Models(resources, jobs)) as models:
        grader = open_grader(judge, models, run.manifest.settings["model"])

        async def rewrite(row: Row) -> Row:
            episode = decode(row, run.folder)
            if not episode.ended:
                return row
            episode, fatal = await grader.grade(episode)
            # A mistyped key must not cost an episode its verdict.
            return replace(row, fatal=fatal) if fatal else episode.row()

        with write_store(run.folder, private=True) as store:
            store.note_launch(Launch.now(base_url=judge.base_url))
            changes, stopped = await rewrite_rows(
                store,
                rewrite,
                jobs=jobs,
                max_tokens_total=resources.max_tokens_total if judge.model else None,
                status=models.status,
                on_progress=on_progress,
            )
    return Regrading(Run(folder), changes, stopped)
