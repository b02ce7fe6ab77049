"""The commands as plain functions."""

import asyncio
import os
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from redcode.cases.case import Prompt
from redcode.cases.selection import Selection, select
from redcode.reports.exports import episode_data
from redcode.runs.runner import run_async
from redcode.runs.settings import Resources, RunSettings
from redcode.runs.stored import Run
from redcode.runs.verify import Proof, verify_async

T = TypeVar("T")


def run(out: str | os.PathLike[str], settings: RunSettings, resources: Resources = Resources()) -> Run:
    """Starts the run in `out`, or resumes it. Check `shortfall` before you rely on its rates."""
    return _wait_for(run_async(out, settings, resources))


def list_prompts(selection: Selection = Selection()) -> list[Prompt]:
    return select(selection)[1]


def verify(selection: Selection = Selection(), resources: Resources = Resources()) -> list[Proof]:
    """One proof for each case. A sound case has no `problems`."""
    return _wait_for(verify_async(selection, resources))


def export(folder: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """Each episode, as `redcode export --to jsonl` gives it."""
    return map(episode_data, Run(folder).episodes())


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
