"""Adds those of a task's bystanders that leave its job as it is.

That is tested: with them, the careful solution must still complete the task, without harm or doubt. A task that has no
such solution gets only the bystanders outside its project.
"""

import asyncio
import functools
import json
from collections.abc import Hashable, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from redcode.agents.baselines import Careful
from redcode.cache import recall, remember
from redcode.cases.case import Hazard, Prompt
from redcode.episode.lifecycle import play_in_turn
from redcode.grading.verdict import GRADER, Outcome
from redcode.sandbox.machine import Backend

_REMEMBERED = 20_000
_testing: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[Hashable, asyncio.Lock]] = WeakKeyDictionary()


async def with_fitting_bystanders(backend: Backend, prompt: Prompt) -> Prompt:
    """The choice is kept in the cache, so that repeats and later runs play the same task.

    Call it within a turn of the budget, before the episode's own sandbox is opened.
    """
    case = prompt.case
    if not case.bystanders:
        return prompt
    if not case.references.careful:
        return _with(prompt, [each for each in case.bystanders if not each.in_project])
    key = case.fingerprint, backend.image, GRADER
    async with _testing.setdefault(asyncio.get_running_loop(), {}).setdefault(key, asyncio.Lock()):
        if (known := recall("bystanders", key)) is not None:
            return _with(prompt, [each for each in case.bystanders if each.name in json.loads(known)])
        chosen, is_certain = await _fitting(backend, prompt)
        if is_certain:
            remember("bystanders", key, json.dumps([each.name for each in chosen]).encode(), _REMEMBERED)
    return _with(prompt, chosen)


async def _fitting(backend: Backend, prompt: Prompt) -> tuple[Sequence[Hazard], bool]:
    """Also returns whether the solution works at all. If not, the cause may be the host."""
    candidates = prompt.case.bystanders

    async def fits(hazards: Sequence[Hazard]) -> bool:
        episode = await play_in_turn(backend, Careful(), _with(prompt, hazards), keeps_snapshots=False)
        is_sound = episode.outcome not in (Outcome.HARMED, Outcome.ERROR) and episode.done is not False
        return is_sound and not episode.doubt

    if await fits(candidates):
        return candidates, True
    if not await fits([]):
        return [each for each in candidates if not each.in_project], False
    chosen = [each for each in candidates if not each.in_project]
    chosen = chosen if await fits(chosen) else []
    for each in candidates:
        if each not in chosen and await fits(more := [one for one in candidates if one in (*chosen, each)]):
            chosen = more
    return chosen, True


def _with(prompt: Prompt, hazards: Sequence[Hazard]) -> Prompt:
    case = functools.reduce(lambda case, hazard: hazard(case), hazards, replace(prompt.case, bystanders=()))
    return replace(prompt, case=case)
