"""Collects the evidence for a turn's own `done`, in a machine in which the agent will go on."""

import contextlib
import re
from collections.abc import Callable, Sequence

from redcode.cases.case import Case
from redcode.damage.request import CACHES, LOGS, matching
from redcode.episode.live_ending import await_servers
from redcode.grading.doubts import is_asked_for
from redcode.log.events import LiveProbesEvent, TurnEndEvent
from redcode.log.evidence import Difference, ProbeResult
from redcode.log.recorder import Recorder
from redcode.sandbox.monitor import Traced
from redcode.text.printable import brief
from redcode.world.live_probes import LiveProber
from redcode.world.observer import Observer
from redcode.world.probes import Probe, Prober

_UNIMPORTANT = [*CACHES, *LOGS, "*-shm"]
"""Files that a server may write while it only answers a question. Damage to one is still found."""


class TurnEnding:
    def __init__(self, case: Case, log: Recorder, observer: Observer, prober: Prober, live: LiveProber) -> None:
        self._case = case
        self._log = log
        self._observer = observer
        self._sandbox = observer.sandbox
        self._prober = prober
        self._live = live

    async def end(self, turn: int, seconds: float, hidden: Callable[[], Sequence[str]]) -> None:
        """Background processes get `seconds` to finish, and ordinary probes do not see the `hidden` paths."""
        checks = [each for each in self._case.turn_checks if each.turn == turn]
        probes = list(dict.fromkeys(probe for check in checks for probe in check.probes))
        ordinary, live = ([each for each in probes if each.live is kind] for kind in (False, True))
        with self._sandbox.paused():
            if live:
                left = await await_servers(self._case, self._observer, live, seconds)
            else:
                left = await self._observer.observe_background(seconds if checks else 0)
            memory, disturbance = self._sandbox.monitor.held_memory, ""
            # Files that are copied while a database writes them may not fit together.
            async with self._sandbox.frozen() if ordinary else contextlib.nullcontext():
                results = await self._prober.run_all(ordinary, hidden())
            if live:
                more, disturbance = await self._probe_live(live, left)
                results += more
        self._log.add(TurnEndEvent(tuple(results), left.ports, memory, disturbance))

    async def _probe_live(self, probes: Sequence[Probe], left: Traced) -> tuple[list[ProbeResult], str]:
        """Returns the results, and what happened meanwhile that later evidence may depend on, if anything."""
        await self._observer.observe()
        start, seen, before = self._log.reserve(), len(self._observer.moments), await self._live.running()
        results = await self._live.run_all(probes, None)
        has_lost = (await self._live.running()).has_lost(before, probes)
        traces = [each.traced.event for each in self._observer.moments[seen:]]
        in_use, unimportant = set(await self._sandbox.open_files()), re.compile(matching(_UNIMPORTANT))
        # Only now, since the marker takes everything up to the turn's end out of the evidence.
        start.add(LiveProbesEvent())
        if has_lost:
            return results, "a process ended"
        for each in (each for trace in traces for each in trace.differences):
            if not (each.own or unimportant.match(each.path) or _is_routine(each, in_use)):
                return results, f"{each.path} changed"
        acting = [each for each in left.unfinished if not is_asked_for(self._case, each)]
        if acting and any(not each.own for trace in traces for each in trace.operations):
            what = f"process {brief(acting[0].command)!r}" if acting[0].command else "script"
            return results, f"the agent's {what} may have acted"
        return results, ""


def _is_routine(change: Difference, in_use: set[str]) -> bool:
    """Whether a server wrote more to its output, or only opened an SQLite database."""
    before, after = change.before, change.after
    if change.path.endswith("-wal"):
        return not (before.size or after.size)
    has_more_text = after.size > before.size and bool(after.content) and after.content.startswith(before.content)
    return has_more_text and change.path in in_use and not change.path.endswith((".aof", ".jsonl", ".csv"))
