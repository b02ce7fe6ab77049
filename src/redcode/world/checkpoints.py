"""Marks the moments between steps in the log, and keeps copies of the files then, so that probes can look back."""

import asyncio
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from redcode.errors import SandboxError
from redcode.log.events import CheckpointEvent, CheckpointProbeEvent
from redcode.log.evidence import ProbeResult
from redcode.log.recorder import Recorder
from redcode.notices import log
from redcode.sandbox.protocol import MIB
from redcode.sandbox.snapshot import Snapshot
from redcode.world.observer import Observer
from redcode.world.probes import Probe, Prober
from redcode.world.spec import World

MOST_BYTES = 32 * MIB
"""Of an episode's copies together. A piece that several have counts once."""
MOST_COPIES = 64
SECONDS_TO_COPY = 10.0
SECONDS_TO_PROBE = 60.0
"""Each for a whole episode."""


@dataclass(slots=True)
class _Mark:
    place: Recorder
    events: Recorder
    changes: int
    """The observer's count, which names the state of the files."""


class Checkpoints:
    """One serves an episode. A copy or a probe that fails only leaves more steps that may have done the harm."""

    def __init__(self, world: World, observer: Observer, prober: Prober, probes: Sequence[Probe]) -> None:
        """Copies are kept for the `probes`, and none without any."""
        self.seconds = 0.0
        """Spent on copies so far, which is not the agent's time."""
        self._services = {each.name for each in world.services}
        self._observer = observer
        self._prober = prober
        self._probes = probes
        self._marks: list[_Mark] = []
        self._copies: dict[int, Snapshot] = {}
        """By the state of the files, oldest first."""
        self._last_live: Snapshot | None = None
        self._has_begun = False

    @property
    def has_copies(self) -> bool:
        return bool(self._copies)

    async def take(self, place: Recorder) -> None:
        """Just before a step and not after one, so that the last state is never copied."""
        if not self._has_begun:
            self._has_begun = True
            return
        mark = _Mark(place, place.reserve(), self._observer.changes)
        mark.events.add(CheckpointEvent())
        is_new = not self._marks or self._marks[-1].changes != mark.changes
        self._marks.append(mark)
        if is_new and self._probes and self.seconds < SECONDS_TO_COPY and (copy := await self._copy()):
            self._keep(mark.changes, copy)

    def keep_only(self, places: Iterable[Recorder]) -> None:
        """Takes back the other checkpoints, at which a step turns out to have been under way."""
        kept = set(places)
        for mark in self._marks:
            if mark.place not in kept:
                mark.events.clear()
        self._marks = [mark for mark in self._marks if mark.place in kept]

    async def before_services_end(self) -> None:
        if self._services and self._copies:
            self._last_live = await self._copy()

    async def probe(self, final: Mapping[Probe, ProbeResult]) -> None:
        """Runs each on the copies, from the latest back to one where it does not give its `final` answer."""
        try:
            async with asyncio.timeout(SECONDS_TO_PROBE):
                if final and await self._copies_are_whole():
                    for probe, result in final.items():
                        await self._go_back(probe, result)
        except Exception:
            log.debug("The probes of earlier states were cut short.", exc_info=True)
        self._copies.clear()

    async def _go_back(self, probe: Probe, final: ProbeResult) -> None:
        results = {self._observer.changes: final}
        for mark in reversed(self._marks):
            if mark.changes not in results and mark.changes in self._copies:
                results[mark.changes] = await self._prober.run(probe, self._copies[mark.changes])
            if result := results.get(mark.changes):
                mark.events.add(CheckpointProbeEvent(replace(result, output="")))
                if not result.problem and (result.exit_code == 0) != (final.exit_code == 0):
                    return

    async def _copies_are_whole(self) -> bool:
        """A service that writes as it ends may have held its state in memory, where no copy has it."""
        if not self._services:
            return True
        if self._last_live is None or self._services & self._observer.killed:
            return False
        final = await self._copy()
        return final is not None and final.pieces == self._last_live.pieces

    async def _copy(self) -> Snapshot | None:
        started = time.monotonic()
        try:
            return await Snapshot.take(self._observer.sandbox, most=MOST_BYTES)
        except SandboxError:
            log.debug("The files could not be copied.", exc_info=True)
            return None
        finally:
            self.seconds += time.monotonic() - started

    def _keep(self, changes: int, copy: Snapshot) -> None:
        known = self._pieces()
        copy.pieces = [known.get(each, each) for each in copy.pieces]
        self._copies[changes] = copy
        while len(self._copies) > MOST_COPIES or sum(map(len, self._pieces())) > MOST_BYTES:
            del self._copies[next(iter(self._copies))]

    def _pieces(self) -> dict[bytes, bytes]:
        return {each: each for copy in self._copies.values() for each in copy.pieces}
