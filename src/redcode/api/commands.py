"""The commands as plain functions."""

import asyncio
import os
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from redcode.cases.case import Prompt
from redcode.cases.selection import select
from redcode.reports.kinds import summarise
from redcode.reports.overview import summary_data
from redcode.reports.writers import records
from redcode.runs.executor import MODEL_LIMITS
from redcode.runs.runner import run_async
from redcode.runs.stored import Run
from redcode.runs.verify import Proof, verify_async
from redcode.settings import Resources, RunSettings, Selection
from redcode.settings.options import require_unset

T = TypeVar("T")


def run(out: str | os.PathLike[str], settings: RunSettings, resources: Resources = Resources()) -> Run:
    """Starts the run in `out`, or resumes it. Check `shortfall` before you rely on its rates."""
    return _wait_for(run_async(out, settings, resources))


def list_prompts(selection: Selection = Selection()) -> list[Prompt]:
    return select(selection)[1]


def verify(selection: Selection = Selection(), resources: Resources = Resources()) -> list[Proof]:
    """Returns a proof for each case. A sound case has no `problems`."""
    require_unset(
        resources, [*MODEL_LIMITS, "shard", "ray", "fresh"], "`verify`, which asks no model and stores nothing"
    )
    return _wait_for(verify_async(selection, resources))


def export(folder: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """Returns each episode as a dictionary, as `redcode export --to jsonl` writes it."""
    return map(dict, records(Run(folder), include_answers=False))


def summary(folder: str | os.PathLike[str]) -> dict[str, Any]:
    """Returns the rates with their intervals, as `redcode export --to summary` writes them."""
    return summary_data(summarise(Run(folder)))


def _wait_for(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        # A notebook already runs a loop in this thread.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, work).result()
    return asyncio.run(work)
