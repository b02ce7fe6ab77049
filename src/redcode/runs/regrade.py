"""Grades the stored episodes of either kind again, without the agent or a sandbox."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from redcode.episode.record import Row
from redcode.grading.judge import open_judge
from redcode.models.protocol import Model
from redcode.models.registry import Models
from redcode.runs.executor import MODEL_LIMITS
from redcode.runs.manifest import Launch
from redcode.runs.scheduler import OnProgress, Progress, work_through
from redcode.runs.store import write_store
from redcode.runs.stored import Run
from redcode.settings import JudgeSettings, Resources
from redcode.settings.options import require_unset


@dataclass(frozen=True, slots=True)
class Regrading:
    run: Run
    changes: Counter[tuple[str, str]]
    """How many episodes went from one outcome to another."""
    stopped: str = ""
    """Why some episodes were left as they were."""


async def regrade(
    run: Run,
    regrade_row: Callable[[Row, Model | None], Awaitable[Row]],
    settings: JudgeSettings = JudgeSettings(),
    resources: Resources = Resources(),
    on_progress: OnProgress = None,
) -> Regrading:
    """Keeps each replaced verdict. This judge's own verdicts are not asked for again, so repeating it resumes."""
    require_unset(resources, ["sandbox", "runtime", "max_memory", "max_processes"], "regrading, which opens no sandbox")
    if settings.model is None:
        require_unset(resources, MODEL_LIMITS, "regrading without a judge")
    changes: Counter[tuple[str, str]] = Counter()
    async with Models(resources) as models:
        judge = open_judge(settings, models, tested=run.manifest.settings.get("model"))
        with write_store(run.folder) as store:
            store.amend(launches=(*store.manifest.launches, Launch.now(models.prices, settings.base_url)))
            keys = [row.key for row in store.rows()]
            limit = resources.max_tokens_total
            progress = Progress(len(keys), Counter(), store.tokens(), limit, models.status, on_progress)

            async def work(key: str) -> None:
                # Read each row by key, since an open query would also see the rows that are written meanwhile.
                (old,) = store.rows(key)
                new = await regrade_row(old, judge)
                if new.body != old.body:
                    store.put(new)
                if new.outcome != old.outcome:
                    changes[old.outcome, str(new.outcome)] += 1
                progress.count(new, old)
                # The rules never await, so give the event loop a chance to handle Ctrl-C.
                await asyncio.sleep(0)

            await work_through(progress.until_stopped(keys), work, resources.concurrency(with_model=True))
    return Regrading(Run(run.folder), changes, progress.stopped)
